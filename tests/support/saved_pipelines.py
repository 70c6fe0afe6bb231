"""Pipelines on disk for the command line's tests. Stock APIs only."""

import shutil

import srsly
from thinc.api import Config

from .corpus import annotated_docs


def write_texts(path, vocab, count):
    path.write_text(
        "".join(doc.text.strip() + "\n" for doc in annotated_docs(vocab, count)), "utf8"
    )
    return path


def copy_with_components(source, target, *factories):
    """A copy of a pipeline that ends in components which `--code` registers."""
    shutil.copytree(source, target)
    config = Config().from_disk(target / "config.cfg", interpolate=False)
    for name in factories:
        config["nlp"]["pipeline"].append(name)
        config["components"][name] = {"factory": name}
    config.to_disk(target / "config.cfg")
    return target


def copy_with_changed_weight(source, target, component, layer, parameter, change):
    """A copy of a pipeline in which `change` has edited one array of the last such layer."""
    shutil.copytree(source, target)
    path = target / component / "model"
    message = srsly.msgpack_loads(path.read_bytes())
    index = max(node["index"] for node in message["nodes"] if node["name"] == layer)
    array = message["params"][index][parameter].astype("<f4")
    change(array.reshape(-1))
    message["params"][index][parameter] = array
    path.write_bytes(srsly.msgpack_dumps(message))
    return target


def add(amount, position=0):
    def change(values):
        values[position] += amount

    return change
