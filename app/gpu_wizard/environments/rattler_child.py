"""The child that solves and links conda packages. rattler cannot be cancelled, only killed."""

import asyncio
import json
from pathlib import Path
from urllib.parse import urlsplit

import rattler
from rattler.networking import AddHeadersMiddleware, RetryMiddleware

from gpu_wizard.base.child import Message, Reply

_TIMEOUT_S = 600  # a mirror without shards sends the whole index, some 60 MB
_RECORD_FIELDS = ("depends", "constrains", "noarch", "license", "size", "python_site_packages_path")


def serve(request: Message, reply: Reply) -> None:
    try:
        task = _solve(request, reply) if request["task"] == "solve" else _link(request)
        asyncio.run(task)
    except Exception as error:  # rattler's errors share no base class
        reply({"error": f"{type(error).__name__}: {error}"})


async def _solve(request: Message, reply: Reply) -> None:
    agent, own_host = request["user_agent"], urlsplit(request["channel"]).hostname

    def log_in(host: str, _path: str) -> dict[str, str] | None:
        """As a header, since rattler writes its addresses into its cache."""
        return {"Authorization": request["authorization"]} if host.strip("[]") == own_host else None

    logins = [AddHeadersMiddleware(log_in)] if request["authorization"] else []
    client = rattler.Client([RetryMiddleware(1), *logins], user_agent=agent, timeout=_TIMEOUT_S)
    records = await rattler.solve(
        [request["channel"]],
        request["specs"],
        gateway=rattler.Gateway(Path(request["cache"]), max_concurrent_requests=16, client=client),
        platforms=[request["platform"], "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in request["virtual_packages"].items()
        ],
    )
    for record in records:
        reply({"record": json.loads(record.to_json()), "file": record.file_name, "url": record.url})


async def _link(request: Message) -> None:
    await rattler.install(
        [_local_record(package) for package in request["packages"]],
        request["prefix"],
        cache_dir=Path(request["cache"]),
        platform=rattler.Subdir(request["platform"]),
        ignored_packages=set(request["keep"]),
        execute_link_scripts=False,
        show_progress=False,
    )


def _local_record(package: Message) -> rattler.RepoDataRecord:
    """Built field by field: PackageRecord.from_index_json drops the hash, and so the check."""
    fields, path = package["record"], Path(package["path"])
    record = rattler.PackageRecord(
        fields["name"],
        fields["version"],
        rattler.BuildString(fields["build"]),
        fields["build_number"],
        fields["subdir"],
        sha256=bytes.fromhex(package["sha256"]),
        **{name: fields[name] for name in _RECORD_FIELDS if name in fields},
    )
    channel = rattler.Channel("conda-forge").base_url  # as conda and IDEs will show it
    return rattler.RepoDataRecord(record, path.name, path.as_uri(), channel)
