"""The software bill of materials, in CycloneDX."""

import copy
import json
import os
import uuid
from datetime import datetime, timezone
from typing import Any

from cyclonedx.contrib.license.factories import LicenseFactory
from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentScope, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL
from packaging.utils import canonicalize_name

from .collecting import File
from .common import BUILT_FROM_SOURCE, PROJECT, sha256
from .contents import Contents
from .earlier import OldFile
from .libraries import Library
from .planning import Fate
from .recipes import LEFT_OUT, NO_PYTORCH_LABEL

_ORIGINS = {Fate.WHEEL: "downloaded", Fate.BUILT: BUILT_FROM_SOURCE, Fate.LEFT: Fate.LEFT.value}


def as_json(
    files: list[File], taken: dict[str, File], described: dict[str, Contents], tools: list[Contents]
) -> str:
    """A pure wheel is in `files` once for each Python. The next two are by file name."""
    bom = Bom()
    root = Component(name=f"{PROJECT} wheelhouse", type=ComponentType.APPLICATION, bom_ref="root")
    bom.metadata.component = root
    components = {
        name: _component(described[name], name, _is_unreleased(file), _facts(file, described[name]))
        for name, file in taken.items()
    }
    bom.components.update(components.values())
    bom.register_dependency(root, components.values())
    for file in files:
        used = [
            components[other.path.name]
            for other in files
            if other.plan is file.plan and file.source.name in other.step.release.needed_by
        ]
        bom.register_dependency(components[file.path.name], used)
    for each in tools:
        tool = _component(each, f"{each.path.parent.name}/{each.path.name}", False, {})
        tool.scope = ComponentScope.EXCLUDED  # It is never installed beside the application.
        bom.components.add(tool)
    return _stamped(json.loads(JsonV1Dot6(bom).output_as_string()))


def with_one_replaced(bill: dict[str, Any], old: OldFile, wheel: Contents) -> str:
    before, after = old.component["bom-ref"], wheel.path.name
    alone = Bom(components=[_component(wheel, after, False, {"origin": _ORIGINS[Fate.WHEEL]})])
    bill = copy.deepcopy(bill)
    bill["components"].remove(old.component)
    bill["components"] += json.loads(JsonV1Dot6(alone).output_as_string())["components"]
    graph = json.dumps(bill["dependencies"]).replace(json.dumps(before), json.dumps(after))
    return _stamped(bill | {"dependencies": json.loads(graph)})


def _stamped(bill: dict[str, Any]) -> str:
    """Equal builds differ only in the time, and not even in that with SOURCE_DATE_EPOCH."""
    stated = os.environ.get("SOURCE_DATE_EPOCH", "")
    time = datetime.fromtimestamp(int(stated), timezone.utc) if stated.isdigit() else None
    bill["metadata"]["timestamp"] = (time or datetime.now(timezone.utc)).isoformat("T", "seconds")
    bill["serialNumber"] = uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(bill["components"])).urn
    return json.dumps(bill, indent=1, sort_keys=True) + "\n"


def _is_unreleased(file: File) -> bool:
    """A project in a folder, as ours is, is not the index's package of that name."""
    return file.source.name == PROJECT or (file.source.is_local and file.source.path.is_dir())


def _facts(file: File, contents: Contents) -> dict[str, str]:
    if file.step.old:
        return file.step.old.facts
    facts = {"origin": _ORIGINS[file.step.fate]}
    if contents.metadata["Version"].endswith(f"+{NO_PYTORCH_LABEL}"):
        facts["changed"] = f"its metadata no longer asks for any of {', '.join(LEFT_OUT)}"
    if file.source.sha256 not in (None, sha256(file.path)):
        facts["source-sha256"] = str(file.source.sha256)
    return facts | dict(file.build_facts)


def _component(
    contents: Contents, reference: str, is_unreleased: bool, facts: dict[str, str]
) -> Component:
    licences, declared = LicenseFactory(), contents.declared_licences
    name, version = canonicalize_name(contents.metadata["Name"]), contents.metadata["Version"]
    # A list may not hold an SPDX expression.
    make = licences.make_from_string if len(declared) == 1 else licences.make_with_name
    libraries = {each.purl or each.name: each for each in contents.libraries}  # Each once.
    return Component(
        name=name,
        version=version,
        bom_ref=reference,
        purl=PackageURL(
            "generic" if is_unreleased else "pypi",
            None,
            name,
            # Scanners look for known faults under the release's own version.
            version.removesuffix(f"+{NO_PYTORCH_LABEL}"),
            {"file_name": contents.path.name},
        ),
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=sha256(contents.path))],
        licenses=list(map(make, declared)),
        properties=[Property(name=f"{PROJECT}:{key}", value=fact) for key, fact in facts.items()],
        components=[_inside(reference, each) for each in libraries.values()],
    )


def _inside(wheel: str, library: Library) -> Component:
    return Component(
        name=library.name,
        version=library.version,
        bom_ref=f"{wheel}/{library.purl or library.name}",
        purl=PackageURL.from_string(library.purl) if library.purl else None,
        cpe=library.cpe,
        licenses=[LicenseFactory().make_from_string(library.licence)] if library.licence else [],
    )
