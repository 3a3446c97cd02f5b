"""The sources and the proxy with which the terminal goes on with an earlier job."""

from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Invocation
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.network import Network, public


def with_present_network(invocation: Invocation, job: Job, keeps_proxy: bool) -> Job:
    """This command's flags outrank the job's sources, and those outrank the user's variables."""
    flags, earlier = invocation.flags, job.run.network
    workspace = invocation.with_course() if invocation.flag("profile") else invocation.workspace
    standing = workspace.with_network(flags).network
    typed = Network().with_origins(flags.sources).with_mirrors(flags.mirrors)
    proxy = standing.proxy
    if keeps_proxy and earlier.proxy and invocation.flag("proxy") is None:
        proxy = earlier.proxy
        notice = _("Using the proxy {address} again. To do without it, add --proxy=")
        invocation.tell(notice.format(address=public(proxy)))
    job.run.network = replace(typed.over(earlier).over(standing), proxy=proxy)
    return job if job.run.network == earlier else job.replanned()
