"""The software bill of materials, in CycloneDX."""

from cyclonedx.contrib.license.factories import LicenseFactory
from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .common import PROJECT, applies, sha256
from .contents import Contents
from .recipes import LEFT_OUT
from .relabelling import LABEL


def as_json(wheels: list[Contents], pythons_of: dict[str, list[str]]) -> str:
    """`pythons_of` gives the versions of Python that take each wheel, by its file name."""
    bom = Bom()
    root = Component(name=f"{PROJECT} wheelhouse", type=ComponentType.APPLICATION, bom_ref="root")
    bom.metadata.component = root
    components = {each.wheel.path.name: _component(each) for each in wheels}
    bom.components.update(components.values())
    bom.register_dependency(root, components.values())
    for each in wheels:
        file = each.wheel.path.name
        needed = {name for python in pythons_of[file] for name in _needs(each, python)}
        used = [
            components[other.wheel.path.name]
            for other in wheels
            if other.wheel.source.name in needed
            and set(pythons_of[other.wheel.path.name]) & set(pythons_of[file])
        ]
        bom.register_dependency(components[file], used)
    return JsonV1Dot6(bom).output_as_string(indent=1)


def _needs(contents: Contents, python: str) -> set[str]:
    requirements = map(Requirement, contents.metadata.get_all("Requires-Dist", []))
    return {canonicalize_name(each.name) for each in requirements if applies(each, python)}


def _component(contents: Contents) -> Component:
    wheel, licences = contents.wheel, LicenseFactory()
    name, version, file = wheel.source.name, contents.metadata["Version"], wheel.path.name
    facts = {"origin": "built from source" if wheel.was_built else "downloaded"}
    is_relabelled = version.endswith(f"+{LABEL}")
    if is_relabelled:
        facts["changed"] = f"its metadata no longer asks for any of {', '.join(LEFT_OUT)}"
    if (wheel.was_built or is_relabelled) and wheel.source.sha256:
        facts["source-sha256"] = wheel.source.sha256
    declared = contents.declared_licences
    # A list may not hold an SPDX expression.
    make = licences.make_from_string if len(declared) == 1 else licences.make_with_name
    # A package from a folder, as ours is, is not the index's package of that name.
    is_local = wheel.source.location.startswith("file:")
    return Component(
        name=name,
        version=version,
        bom_ref=file,
        # Scanners look for known faults under the release's own version.
        purl=PackageURL(
            "generic" if is_local else "pypi",
            None,
            name,
            version.removesuffix(f"+{LABEL}"),
            {"file_name": file},
        ),
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=sha256(wheel.path))],
        licenses=list(map(make, declared)),
        properties=[Property(name=f"{PROJECT}:{key}", value=fact) for key, fact in facts.items()],
        components=[
            Component(
                name=library.name,
                version=library.version,
                bom_ref=f"{file}/{library.name}",
                licenses=[licences.make_from_string(library.licence)] if library.licence else [],
            )
            for library in contents.libraries
        ],
    )
