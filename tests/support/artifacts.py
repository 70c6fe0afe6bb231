"""One of each thing that people move between hosts. Stock APIs only.

python -m support.artifacts save FOLDER    write each, and print what it holds
python -m support.artifacts open FOLDER    print what each holds after loading
"""

import json
import pickle
import sys
from collections import namedtuple
from pathlib import Path

import cloudpickle
import joblib
import numpy
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.lookups import Lookups, Table
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc import api as thinc

from .corpus import annotated_docs, tiny_pipeline
from .known_answers import digest, noise, with_noise

Artifact = namedtuple("Artifact", "build facts save load")
TEXT = "Zoë wired the loans in Łódź ."


def native_digest(array):
    """Values that are right but foreign would still break compiled code."""
    return [digest(array), array.dtype.isnative]


def rounded(array):
    return numpy.round(numpy.asarray(array, "d"), 3).tolist()


def documents():
    docs = annotated_docs(Vocab(), 3)
    for doc in docs:
        doc.tensor = noise(len(doc), 2)
        doc.cats["score"] = numpy.float32(0.25)
        doc.user_data["extra"] = {"weights": noise(3), "count": numpy.int32(7)}
    return docs


def doc_facts(doc):
    extra = doc.user_data.get("extra")
    return [
        doc.to_json() | {"cats": {label: float(score) for label, score in doc.cats.items()}},
        [token.norm_ for token in doc],
        native_digest(doc.tensor),
        extra and [native_digest(extra["weights"]), int(extra["count"])],
    ]


def corpus():
    merged = DocBin(docs=documents(), store_user_data=True)
    merged.merge(DocBin(docs=[Doc(Vocab()), *annotated_docs(Vocab(), 2, 1)], store_user_data=True))
    return merged


def corpus_facts(docbin):
    return [doc_facts(doc) for doc in docbin.get_docs(Vocab())]


def lookups():
    tables = Lookups()
    tables.add_table("lexeme_norm", {f"word{i}": str(i) for i in range(30)})
    return tables


def table_facts(table):
    return [[f"word{i}" in table, table.get(f"word{i}")] for i in range(32)]


def lookups_facts(tables):
    return table_facts(tables.get_table("lexeme_norm"))


def vocabulary(**floret):
    vocab = Vocab(lookups=lookups())
    keys = None if floret else [vocab.strings.add(word) for word in TEXT.split()[:5]]
    vocab.vectors = Vectors(strings=vocab.strings, data=noise(5, 4), keys=keys, **floret)
    return vocab


def vocab_facts(vocab):
    vectors = rounded(vocab.vectors.get_batch(TEXT.split()))
    return [lookups_facts(vocab.lookups), native_digest(vocab.vectors.data), vectors]


def knowledge_base(vocab=None):
    kb = InMemoryLookupKB(Vocab() if vocab is None else vocab, 3)
    for number in range(3):
        kb.add_entity(f"Q{number}", 10 + number, noise(3, seed=number))
    kb.add_alias("Łódź", ["Q2", "Q0", "Q1"], [0.5, 0.25, 0.125])
    kb.add_alias("nothing", [], [])
    kb.add_alias("Zoë", ["Q1"], [0.75])
    return kb


def load_kb(path):
    kb = InMemoryLookupKB(Vocab(), 1)
    kb.from_disk(path)
    return kb


def kb_facts(kb):
    return [
        [alias, c.entity_, c.prior_prob, c.entity_freq, list(c.entity_vector)]
        for alias in sorted(kb.get_alias_strings())
        for c in kb.get_alias_candidates(alias)
    ]


def pipeline():
    nlp = tiny_pipeline(["tagger", "textcat_multilabel"])
    nlp.add_pipe("sentencizer", config={"punct_chars": ["."]})
    ruler = nlp.add_pipe("entity_ruler")
    linker = nlp.add_pipe("entity_linker", config={"entity_vector_length": 3, "model": LINKER})
    linker.set_kb(knowledge_base)
    nlp.initialize(lambda: [Example(doc.copy(), doc) for doc in annotated_docs(nlp.vocab, 8)])
    ruler.add_patterns([{"label": "LOC", "pattern": "Łódź"}])
    for name in ("tagger", "textcat_multilabel", "entity_linker"):
        with_noise(nlp.get_pipe(name).model)
    return nlp


def picklable_pipeline():
    nlp = pipeline()
    nlp.remove_pipe("entity_linker")  # spaCy cannot pickle a knowledge base.
    nlp.vocab.lookups = lookups()
    return nlp


def pipeline_facts(nlp):
    doc = nlp(TEXT)
    tables = [table_facts(nlp.vocab.lookups.get_table(name)) for name in nlp.vocab.lookups.tables]
    return [[[t.tag_, t.ent_kb_id_] for t in doc], rounded(list(doc.cats.values())), tables]


def network():
    lstm = thinc.with_padded(thinc.LSTM(4, 3))
    return thinc.chain(lstm, thinc.with_array(thinc.Linear(2, 4))).initialize(X=[noise(5, 3)])


def network_facts(model):
    parameters = [node.get_param(name) for node in model.walk() for name in node.param_names]
    return [rounded(model.predict([noise(5, 3)])[0]), list(map(native_digest, parameters))]


def optimizer():
    adam = thinc.Adam(0.1)
    adam((1, "W"), noise(4), noise(4, seed=1, scale=0.1))
    return adam


def optimizer_facts(adam):
    weights, _ = adam((1, "W"), noise(4), noise(4, seed=2, scale=0.1))
    return [rounded(weights), rounded(adam.averages[1, "W"]), adam.averages[1, "W"].dtype.isnative]


def on_disk(load):
    return lambda thing, path: thing.to_disk(path), load


def in_bytes(dumps, loads):
    return lambda thing, path: path.write_bytes(dumps(thing)), lambda path: loads(path.read_bytes())


def own_bytes(blank):
    return in_bytes(lambda thing: thing.to_bytes(), lambda data: blank().from_bytes(data))


def pickled_dict(blank):
    return in_bytes(
        lambda thing: pickle.dumps(thing.to_dict(), 5),
        lambda data: blank().from_dict(pickle.loads(data)),
    )


def dumps_out_of_band(thing):
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.dumps((data, [bytearray(buffer.raw()) for buffer in buffers]))


def loads_out_of_band(bundle):
    data, buffers = pickle.loads(bundle)
    return pickle.loads(data, buffers=buffers)


LINKER = {"tok2vec": {"width": 8, "depth": 1, "embed_size": 32}}
FLORET = {"mode": "floret", "minn": 2, "maxn": 3, "hash_count": 2}
PICKLERS = {
    "pickle4": in_bytes(lambda thing: pickle.dumps(thing, 4), pickle.loads),
    "pickle5": in_bytes(lambda thing: pickle.dumps(thing, 5), pickle.loads),
    "buffers": in_bytes(dumps_out_of_band, loads_out_of_band),
    "cloudpickle": in_bytes(cloudpickle.dumps, pickle.loads),
    "joblib": (joblib.dump, joblib.load),
}
KINDS = {
    "doc": (lambda: documents()[0], doc_facts),
    "tokenised": (lambda: spacy.blank("xx")(TEXT), doc_facts),
    "corpus": (corpus, corpus_facts),
    "table": (lambda: lookups().get_table("lexeme_norm"), table_facts),
    "lookups": (lookups, lookups_facts),
    "vocab": (vocabulary, vocab_facts),
    "floret": (lambda: vocabulary(**FLORET), vocab_facts),
    "network": (lambda: with_noise(network()), network_facts),
    "optimizer": (optimizer, optimizer_facts),
    "nlp": (picklable_pipeline, pipeline_facts),
}
FILES = {
    "doc.bin": own_bytes(lambda: Doc(Vocab())),
    "doc.disk": on_disk(lambda path: Doc(Vocab()).from_disk(path)),
    "tokenised.bin": own_bytes(lambda: Doc(spacy.blank("xx").vocab)),
    "corpus.bin": own_bytes(DocBin),
    "corpus.spacy": on_disk(lambda path: DocBin().from_disk(path)),
    "table.bin": own_bytes(Table),
    "lookups.bin": own_bytes(Lookups),
    "vocab.bin": own_bytes(Vocab),
    "vocab.disk": on_disk(lambda path: Vocab().from_disk(path)),
    "floret.disk": on_disk(lambda path: Vocab().from_disk(path)),
    "network.bin": own_bytes(network),
    "network.dict.pickle5": pickled_dict(network),
    "doc.dict.pickle5": pickled_dict(lambda: Doc(Vocab())),
    **{f"{kind}.{way}": io for kind in KINDS for way, io in PICKLERS.items()},
}
ARTIFACTS = {name: Artifact(*KINDS[name.split(".")[0]], *io) for name, io in FILES.items()}
ARTIFACTS["kb.disk"] = Artifact(knowledge_base, kb_facts, *on_disk(load_kb))
ARTIFACTS["kb.bin"] = Artifact(
    knowledge_base, kb_facts, *own_bytes(lambda: InMemoryLookupKB(knowledge_base().vocab, 1))
)
ARTIFACTS["linker.disk"] = Artifact(pipeline, pipeline_facts, *on_disk(spacy.load))


def save(folder):
    folder.mkdir(exist_ok=True)
    built = {}
    for name, artifact in ARTIFACTS.items():
        if artifact.build not in built:
            built[artifact.build] = artifact.build()
        artifact.save(built[artifact.build], folder / name)
    facts = {artifact.build: artifact.facts for artifact in ARTIFACTS.values()}
    facts = {build: describe(built[build]) for build, describe in facts.items()}
    return {name: facts[artifact.build] for name, artifact in ARTIFACTS.items()}


def open_(folder):
    found = {}
    for name, artifact in ARTIFACTS.items():
        try:
            found[name] = artifact.facts(artifact.load(folder / name))
        except Exception as error:
            found[name] = repr(error)
    return found


if __name__ == "__main__":
    json.dump({"save": save, "open": open_}[sys.argv[1]](Path(sys.argv[2])), sys.stdout)
