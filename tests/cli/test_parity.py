import io
import random
import struct
import zlib
from html.parser import HTMLParser

import numpy
import pytest
import spacy

from support.command import endian_safe
from support.damage import mutations
from support.helpers import DATA
from support.saved_pipelines import add, copy_with_changed_weight
from thinc_endian_safe import _kernels
from thinc_endian_safe.audit.comparing.compare import compare_arrays
from thinc_endian_safe.audit.model.differences import Level
from thinc_endian_safe.audit.record import recordfile

HOSTILE = "<script>alert(1)</script> Ada & Zoë paid the loans ."


@pytest.fixture
def record(pipeline, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "tiny.record"
    if not path.exists():
        texts = path.with_suffix(".txt")
        texts.write_text(f"{HOSTILE}\nOmar lost the policy .\nChen opened the account .\n", "utf8")
        report = endian_safe("record", pipeline, texts, "-o", path, "--sample", 2, "--json")
        assert (report["documents"], report["sampled"]) == (3, 2)
    return path


def verify_changed(pipeline, record, folder, *change, options=(), expect=1):
    changed = copy_with_changed_weight(pipeline, folder / "changed", *change)
    return endian_safe("verify", changed, record, *options, "--json", expect=expect)


def test_the_same_pipeline_is_bit_identical(pipeline, record):
    assert "BIT-IDENTICAL" in endian_safe("verify", pipeline, record, "--exact")


def test_a_record_of_format_1_still_verifies(pipeline):
    report = endian_safe("verify", pipeline, DATA / "format-1.record", "--exact", "--json")
    assert (report["verdict"], report["documents"]) == ("bit-identical", 2)
    assert report["recorded"]["host"]["backend"] == "numpy"


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.slow_on_s390x
def test_an_old_record_says_what_it_could_not_hold(pipeline, tmp_path, format):
    old, page = DATA / f"format-{format}.record", tmp_path / "page.html"
    report = endian_safe("verify", pipeline, old, "--report", page, "--json")
    (lacking,) = (each for each in report["not_compared"] if f"format {format} could not" in each)
    assert "scores of the parser" in lacking and "pipeline's code" in lacking
    assert report["unscored_components"] == ["ner", "parser"]
    assert f"A record of format {format} lacks" in page.read_text("utf8")


def test_a_record_of_format_3_still_verifies(pipeline):
    report = endian_safe("verify", pipeline, DATA / "format-3.record", "--exact", "--json")
    assert (report["verdict"], report["documents"]) == ("bit-identical", 3)
    assert report["recorded"]["host"]["backend"] == "numpy"
    assert report["unscored_components"] == [] and report["difference_from_production"] > 0


@pytest.fixture
def faulty_parser(monkeypatch):
    """Calling it makes the output layer's weights larger, on their way into the kernel."""
    sound = _kernels.parse

    def scale(factor):
        def faulty(states, tokens_of, advance, features, bias, W, *rest):
            return sound(states, tokens_of, advance, features, bias, W * factor, *rest)

        monkeypatch.setattr(_kernels, "parse", faulty)

    return scale


@pytest.mark.parametrize("options", [(), ("--sample", 0), ("--sample", 0, "--digests")], ids=str)
@pytest.mark.slow_on_s390x
def test_the_parsers_scores_are_compared_in_every_document(
    pipeline, record, tmp_path, faulty_parser, options
):
    endian_safe("record", pipeline, record.with_suffix(".txt"), "-o", tmp_path / "r", *options)
    faulty_parser(1.001)
    report = endian_safe("verify", pipeline, tmp_path / "r", "--json", expect=1)
    assert report["labels"]["same"] and report["different_documents"] == 3
    fields = {each["field"] for each in report["differences"][-1]["differences"]}
    assert fields == {"step scores parser", "step scores ner"}
    assert report["first_divergence"]["layer"] == "parser steps"


@pytest.mark.slow_on_s390x
def test_check_compares_the_compiled_loops_scores(faulty_parser):
    assert endian_safe("check", "--json")["ok"]
    faulty_parser(1.000001)
    checks = endian_safe("check", "--json", expect=1)["checks"]
    assert [each["name"] for each in checks if not each["ok"]] == ["parser_scores"]


@pytest.mark.slow_on_s390x
def test_scores_that_only_spacys_loop_sees_are_listed(pipeline, record, activate):
    activate(skip="parser_loop")
    report = endian_safe("verify", pipeline, record, "--exact", "--json")
    assert "The scores at each step of ner, parser were not compared." in report["caveats"]
    assert any("in ner, parser" in sentence for sentence in report["not_compared"])


def test_a_record_of_format_2_still_verifies(pipeline):
    report = endian_safe("verify", pipeline, DATA / "format-2.record", "--exact", "--json")
    assert (report["verdict"], report["documents"]) == ("bit-identical", 3)
    assert report["recorded"]["host"]["backend"] == "numpy"
    assert report["bits"]["compared_with"] == "reference"


@pytest.mark.parametrize("kernel, path", [("embed", "tok2vec.0"), ("encode_windows", "tok2vec.1")])
@pytest.mark.slow_on_s390x
def test_a_fault_in_the_fused_path_is_found_and_named(
    pipeline, record, tmp_path, monkeypatch, kernel, path
):
    sound = getattr(_kernels, kernel)

    def faulty(*arguments):
        result = sound(*arguments)
        result[0][0] += 0.5
        return result

    monkeypatch.setattr(_kernels, kernel, faulty)
    report = endian_safe("verify", pipeline, record, "--json", expect=1)
    first = report["first_divergence"]
    assert (first["layer"], first["path"]) == ("fused path", path)
    assert report["different_documents"] == 3
    said = endian_safe(
        "record", pipeline, record.with_suffix(".txt"), "-o", tmp_path / "r", expect=2
    )
    assert f"the fused path at {path} differs" in said and not (tmp_path / "r").exists()


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href"} & set(dict(attributes))

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow_on_s390x
def test_a_changed_weight_is_traced_to_its_layer_and_reported(pipeline, record, tmp_path):
    change, page = ("tok2vec", "layernorm", "b", add(0.5)), tmp_path / "report.html"
    report = verify_changed(pipeline, record, tmp_path, *change, options=["--report", page])
    first = report["first_divergence"]
    assert (report["verdict"], first["layer"], first["dtype"]) == (
        "different",
        "layernorm",
        "float32",
    )
    assert first["max_difference"] == pytest.approx(0.5)
    assert report["changed_parameters"] == [first["path"] + ".b"]
    assert report["changed_files"] == {"tok2vec/model": "changed"}
    assert report["differences"][0]["text"] == HOSTILE

    endian_safe("verify", tmp_path / "changed", record, "--report", page, expect=1)  # Replaces it.
    parsed = Tags(page.read_text("utf8"))
    assert "script" not in parsed.tags and HOSTILE in parsed.text
    assert parsed.tags.count("rect") == len(report["layers"]) > 10


@pytest.mark.slow_on_s390x
def test_a_changed_label_shows_its_token(pipeline, record, tmp_path):
    changed = copy_with_changed_weight(pipeline, tmp_path / "c", "tagger", "softmax", "b", add(99))
    output = endian_safe("verify", changed, record, "--tolerance", 1000, expect=1)
    assert "token 0 'Omar'" in output and "was 'NNP', is '.'" in output
    assert "files differ" in output and "softmax at tagger." in output


@pytest.mark.slow_on_s390x
def test_rounding_passes_unless_exact(pipeline, record, tmp_path):
    change = ("tok2vec", "layernorm", "b", add(2e-6))
    report = verify_changed(pipeline, record, tmp_path, *change, expect=0)
    assert report["verdict"] == "within tolerance" and 0 < report["largest_difference"] < 1e-4
    exact = endian_safe("verify", tmp_path / "changed", record, "--exact", "--json", expect=1)
    assert exact["first_divergence"]["layer"] == "layernorm"


@pytest.mark.slow_on_s390x
def test_a_new_nan_fails_at_any_tolerance(pipeline, record, tmp_path):
    change = ("textcat_multilabel", "sparse_linear", "b", add(numpy.nan))
    report = verify_changed(pipeline, record, tmp_path, *change, options=["--tolerance", 1e30])
    assert report["first_divergence"]["layer"] == "sparse_linear"
    assert "new NaN" in report["first_divergence"]["detail"]


@pytest.mark.slow_on_s390x
def test_a_weight_of_the_parsers_compiled_step_is_traced_too(pipeline, record, tmp_path):
    report = verify_changed(pipeline, record, tmp_path, "parser", "linear", "b", add(99, 1))
    assert report["first_divergence"]["path"].startswith("parser.")


@pytest.mark.slow_on_s390x
def test_a_disabled_component_is_never_blamed(pipeline, tmp_path):
    nlp, texts, record = spacy.load(pipeline), tmp_path / "texts.txt", tmp_path / "record"
    nlp.disable_pipe("tagger")
    nlp.to_disk(tmp_path / "before")
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "Omar"}]], {"LEMMA": "changed"})
    nlp.to_disk(tmp_path / "after")
    texts.write_text("Omar lost the policy .")
    endian_safe("record", tmp_path / "before", texts, "-o", record)
    report = verify_changed(tmp_path / "after", record, tmp_path, "tagger", "softmax", "b", add(1))
    assert report["changed_parameters"] and report["first_divergence"] is None


@pytest.mark.parametrize(
    "recorded, found, level",
    [
        ([1.0, numpy.nan], [1.0, -numpy.nan], Level.WITHIN_TOLERANCE),
        ([0.0], [-0.0], Level.WITHIN_TOLERANCE),
        (numpy.float32([[1000, 0]]), numpy.float32([[1000, 0.05]]), Level.WITHIN_TOLERANCE),
        (numpy.float32([[1e6, 0]]), numpy.float32([[1e6, 0.5]]), Level.DIFFERENT),
        ([1000.0, 0], [1000.0, 0.05], Level.DIFFERENT),
        ([1.0], [1.001], Level.DIFFERENT),
        ([numpy.nan], [1.0], Level.DIFFERENT),
        ([numpy.inf], [-numpy.inf], Level.DIFFERENT),
        ([1.0], [1.0, 1.0], Level.DIFFERENT),
        ([2**60], [2**60 + 1], Level.DIFFERENT),
    ],
)
def test_what_the_tolerance_covers(recorded, found, level):
    recorded, found = numpy.array(recorded), numpy.array(found)
    assert compare_arrays(recorded, found, 1e-4).level == level
    assert compare_arrays(recorded, found, 0).level == Level.DIFFERENT


def read_all(data, path):
    path.write_bytes(data)
    return [recordfile.unpacked_batch(b, path) for b in recordfile.Reader(io.BytesIO(data), path)]


def frame(content):
    packed = zlib.compress(content)
    return struct.pack("<I", len(packed)) + packed


each_format = pytest.mark.parametrize("name", [f"format-{number}.record" for number in (1, 2, 3)])


@each_format
def test_a_damaged_record_never_reads(tmp_path, name):
    data = (DATA / name).read_bytes()
    for damaged in set(mutations(data, random.Random(0), 100)) - {data}:
        with pytest.raises(ValueError, match="corrupt|not a record"):
            read_all(damaged, tmp_path / "record")


@each_format
def test_a_record_with_a_batch_removed_never_reads(tmp_path, name):
    data, starts = (DATA / name).read_bytes(), [len(recordfile.MAGIC)]
    for _ in range(2):
        starts.append(starts[-1] + 4 + struct.unpack_from("<I", data, starts[-1])[0])
    with pytest.raises(ValueError, match="changed, moved or removed"):
        read_all(data[: starts[1]] + data[starts[2] :], tmp_path / "record")


def test_a_frame_past_the_limit_and_a_later_format_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recordfile, "MAX_FRAME_BYTES", 1000)
    with pytest.raises(ValueError, match="limit of 1,000 bytes"):
        read_all(recordfile.MAGIC + frame(bytes(10**6)), tmp_path / "record")
    with pytest.raises(ValueError, match="format 4.*Upgrade"):
        read_all(recordfile.MAGIC + frame(b"\x81\xa7version\x04"), tmp_path / "record")


def test_a_small_frame_of_millions_of_objects_is_refused(tmp_path):
    lists = b"\xdd" + (10**7).to_bytes(4, "big") + b"\x90" * 10**7
    with pytest.raises(ValueError, match="limit of 2,000,000 objects"):
        read_all(recordfile.MAGIC + frame(b"\x81\xa5files" + lists), tmp_path / "record")


@pytest.mark.slow_on_s390x
def test_a_record_that_would_not_verify_is_never_published(pipeline, record, tmp_path, monkeypatch):
    monkeypatch.setattr(recordfile, "_OBJECTS_ALWAYS_ALLOWED", 0)
    monkeypatch.setattr(recordfile, "_OBJECTS_PER_BYTE", 0)
    arguments = "record", pipeline, record.with_suffix(".txt"), "-o", tmp_path / "r"
    assert "for line 1 so that they verify" in endian_safe(*arguments, expect=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow_on_s390x
def test_bad_input_exits_2_and_writes_nothing(pipeline, record, tmp_path):
    texts, out = tmp_path / "texts.jsonl", tmp_path / "out"
    texts.write_text('"fine"\n{"body": 1}\n')
    for arguments, message in [
        (["record", pipeline, texts, "-o", out], "line 2"),
        (["record", pipeline, tmp_path / "absent", "-o", out], "not a file of texts"),
        (["record", tmp_path / "absent", texts, "-o", out], "cannot load the pipeline"),
        (["record", pipeline, texts, "-o", texts], "is not a record"),
        (["verify", pipeline, texts], "is not a record"),
        (["verify", pipeline, record, "--report", record], "cannot write the report"),
        (["verify", pipeline, record, "--report", texts], "cannot write the report"),
        (["verify", pipeline, record, "--code", tmp_path / "absent.py"], "cannot import"),
        (["verify", pipeline, record, "--tolerance", "nan"], "tolerance"),
        (["verify", pipeline, record, "--expect-machine", ""], "uname -m"),
    ]:
        assert message in endian_safe(*arguments, "--json", expect=2)["error"]
    assert list(tmp_path.iterdir()) == [texts]
