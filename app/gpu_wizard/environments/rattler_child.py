"""The child that solves and links conda packages. rattler cannot be cancelled, only killed."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import rattler
from rattler.networking import AddHeadersMiddleware, MirrorMiddleware, RetryMiddleware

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
    client = rattler.Client(
        [RetryMiddleware(1), *_logging_in(request)],
        user_agent=request["user_agent"],
        timeout=_TIMEOUT_S,
    )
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
        fields = json.loads(record.to_json()).items()
        # The record goes into packs, which must name no server.
        portable = {name: value for name, value in fields if name not in ("url", "channel")}
        reply({"record": portable, "file": record.file_name, "url": record.url})


def _logging_in(request: Message) -> Iterator[AddHeadersMiddleware | MirrorMiddleware]:
    """Apart from the channel's address, which rattler writes into its cache."""
    channel, header = request["channel"], {"Authorization": request["authorization"]}
    if request["with_token"] not in ("", channel):
        yield MirrorMiddleware({f"{channel}/": [f"{request['with_token']}/"]})
    if request["authorization"]:
        own = urlsplit(channel).hostname
        yield AddHeadersMiddleware(lambda host, _path: header if host.strip("[]") == own else None)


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
