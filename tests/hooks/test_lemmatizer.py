"""The rule lemmatizer against spaCy's own, as its tables and its surroundings change."""

import random
import warnings
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.lookups import Lookups
from spacy.strings import StringStore
from spacy.tokens import Doc

from support.interruptions import interrupted
from thinc_endian_safe.rules import lemmas

WORDS = ["Oats", "oats", "geese", "Ran", "bigger", "is", " ", "Ünï", "bus"]
PARTS = ["NOUN", "VERB", "ADJ", "ADV", "PROPN", "SPACE", "PUNCT", ""]
MORPHOLOGIES = ["", "Number=Sing", "Number=Plur", "Degree=Pos", "VerbForm=Inf"]
has_zones = pytest.mark.skipif(
    not hasattr(spacy.Language, "memory_zone"), reason="spaCy 3.7 has no memory zones"
)


def pipeline(language="en"):
    nlp, lookups = spacy.blank(language), Lookups()
    lookups.add_table("lemma_rules", {"noun": [["s", ""]], "adj": [["ger", ""]], "adv": []})
    lookups.add_table("lemma_exc", {"noun": {"geese": ["goose"]}, "verb": {"ran": ["run"]}})
    lookups.add_table("lemma_index", {"noun": ["oat"]})
    lookups.add_table("lemma_lookup", {"is": "be"})
    nlp.add_pipe("lemmatizer", config={"mode": "rule"}).initialize(lookups=lookups)
    return nlp, nlp.get_pipe("lemmatizer")


def any_doc(nlp, draw, size=25):
    return Doc(
        nlp.vocab,
        draw.choices(WORDS, k=size),
        pos=draw.choices(PARTS, k=size),
        morphs=draw.choices(MORPHOLOGIES, k=size),
        lemmas=draw.choices(["", "", "", "set"], k=size),
    )


def random_story(language, seed):
    (nlp, lemmatizer), draw, told = pipeline(language), random.Random(seed), []
    rules = lemmatizer.lookups.get_table("lemma_rules")
    changes = [
        lambda: rules.set(draw.choice(PARTS).lower(), draw.choice([[], [["s", "x"]]])),
        lambda: rules["adv"].append(["ats", "y"]),
        lambda: setattr(lemmatizer, "overwrite", not lemmatizer.overwrite),
        lambda: setattr(lemmatizer, "cache", {}),
        lambda: lemmatizer.from_bytes(pipeline()[1].to_bytes(exclude=["vocab"])),
    ]
    for _ in range(12):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            doc = lemmatizer(any_doc(nlp, draw, draw.choice([0, 25, 25])))
        told.append(([token.lemma_ for token in doc], len(warned), dict(lemmatizer.cache)))
        draw.choice(changes)()
    return told, sorted(nlp.vocab.strings)


@pytest.mark.parametrize("language", ["en", "xx", "ca", "el", "fr", "mk", "nl"])
def test_any_story_ends_as_with_stock(activate, language):
    ours = [random_story(language, seed) for seed in range(4)]
    activate(skip="lemmatizer")
    assert ours == [random_story(language, seed) for seed in range(4)]


def nouns(nlp, *words):
    return [t.lemma_ for t in nlp(Doc(nlp.vocab, list(words), pos=["NOUN"] * len(words)))]


@pytest.mark.parametrize(
    "name, method, expected",
    [
        ("lemmatize", lambda token: [token.text[::-1]], ["staO", "eseeg"]),
        ("is_base_form", lambda token: token.i == 1, ["oat", "geese"]),
    ],
)
def test_a_users_own_method_is_asked_for_each_word(name, method, expected):
    nlp, lemmatizer = pipeline()
    nouns(nlp, "bus")
    setattr(lemmatizer, name, method)
    assert nouns(nlp, "Oats", "geese") == expected


EDITS = [
    ("pass", "dose"),
    ("words.append('dos')", "dos"),
    ("words[-1] = 'other'", "dose"),
    ("words[5000] = 'dos'", "dos"),
    ("words.reverse()", "dos"),
    ("words[:] = [word.upper() for word in words]", "dose"),
    ("words += [['not a word'], 'dos']", "dos"),
    ("words.clear()", "dose"),
    ("index['noun'] = ['dos']", "dos"),
    ("index['noun'] = {'dose'}", "dose"),
]


@pytest.mark.parametrize("skip", ["", "lemmatizer"], ids=["ours", "stock"])
def test_an_index_that_is_edited_after_use_gives_stocks_lemmas(activate, skip):
    activate(skip=skip)
    nlp, lemmatizer = pipeline()
    lemmatizer.lookups.get_table("lemma_rules")["noun"] = [["s", ""], ["es", ""]]
    index = lemmatizer.lookups.get_table("lemma_index")
    words = index["noun"] = [f"word{number}" for number in range(10_000)]
    for edit, lemma in EDITS:
        exec(edit, {"words": words, "index": index})
        lemmatizer.cache.clear()
        assert nouns(nlp, "doses") == [lemma], edit


@has_zones
def test_the_index_is_read_once_however_many_zones_there_are():
    (nlp, lemmatizer), sets = pipeline(), []
    for _ in range(3):
        with nlp.memory_zone():
            assert nouns(nlp, "oats") == ["oat"]
        sets.append(lemmas._lists[lemmatizer]["noun"].members)
    assert sets[0] == {"oat"} and sets[0] is sets[-1] and not lemmatizer.cache


def test_an_error_goes_to_the_components_handler():
    (nlp, lemmatizer), handled = pipeline(), []
    lemmatizer.lookups.get_table("lemma_rules")["noun"] = [["too", "many", "parts"]]
    with pytest.raises(ValueError, match="unpack"):
        lemmatizer(Doc(nlp.vocab, ["oats"], pos=["NOUN"]))
    lemmatizer.set_error_handler(lambda name, component, docs, error: handled.append(name))
    lemmatizer(Doc(nlp.vocab, ["oats"], pos=["NOUN"]))
    assert handled == ["lemmatizer"]


def test_what_we_remember_is_bounded(monkeypatch):
    monkeypatch.setattr(lemmas, "_MOST_TAGS", 5)
    nlp, lemmatizer = pipeline()
    for number in range(30):
        lemmatizer(Doc(nlp.vocab, ["x"], pos=["X"], morphs=[f"Case=C{number}"]))
        assert 0 < len(lemmas._known[lemmatizer][1]) <= 6


@pytest.mark.filterwarnings("ignore:.*W108")
def test_threads_get_what_one_thread_gets():
    def lemmatize(nlp, seed):
        return [token.lemma_ for token in nlp(any_doc(nlp, random.Random(seed)))]

    alone, shared = pipeline()[0], pipeline()[0]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lemmatize, [shared] * 20, range(20)))
    assert together == [lemmatize(alone, seed) for seed in range(20)]


def frees_after_an_error():
    """Earlier releases of spaCy 3.8 do not. No hook of ours touches a bare store's zone."""
    strings = StringStore()
    with pytest.raises(ZeroDivisionError), strings.memory_zone():
        strings.add("passing")
        raise ZeroDivisionError
    return "passing" not in strings


@has_zones
def test_a_memory_zone_takes_its_own_words_from_the_cache_and_no_others():
    nlp, lemmatizer = pipeline()
    nouns(nlp, "geese")
    nlp.vocab.strings.add("oats")
    for number in range(3):
        with nlp.memory_zone():
            assert nouns(nlp, f"w{number}s", "oats") == [f"w{number}", "oat"]
    with pytest.raises(ZeroDivisionError), nlp.memory_zone():
        nouns(nlp, "failures")
        raise ZeroDivisionError
    kept = ["geese", "oats"] if frees_after_an_error() else ["geese", "oats", "failures"]
    assert [nlp.vocab.strings[word] for word, _, _ in lemmatizer.cache] == kept
    # The zone has freed the lemma, which the cache still gives.
    assert nouns(nlp, "oats", "w1s") == ["oat", "w1"]


def test_another_thread_may_add_to_the_cache_as_a_zone_ends():
    def story(place=None):
        cache = {("kept",): 0}

        def zone():
            with lemmas.forgetting_freed_words([cache], {"kept", "other"}):
                cache["freed",] = 0

        return cache, interrupted([lemmas], zone, place, lambda: cache.update({("other",): 0}))[1]

    places = story()[1]
    assert len(places) > 10
    for place in places:
        assert story(place)[0].keys() == {("kept",), ("other",)}, place


@has_zones
def test_a_memory_zone_leaves_a_users_own_cache_alone():
    nlp, lemmatizer = pipeline()
    lemmatizer.cache = ChainMap()
    with nlp.memory_zone():
        assert nouns(nlp, "oats") == ["oat"]
    assert len(lemmatizer.cache) == 1
