import pytest
import yaml

from lowtide.errors import Refusal
from lowtide.files.documents import parse_json, read_document, read_documents
from lowtide_cli.job_files import read_jobs

JOB = {"cpu": 1, "env": {"URL": "http://é/a,]"}}
JSON = '{\n\t"cpu": 1,\n\t"env": {"URL": "http://é/a,]"}\n}\n'
YAML = "cpu: 1\nenv:\n  URL: http://é/a,]\n"


@pytest.fixture
def save(tmp_path):
    def save(text, name="job.yaml", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_any_usual_encoding_with_windows_line_ends_is_read(save, encoding):
    for text, name in ((JSON, "job.json"), (YAML, "job.yaml")):
        assert read_document(save(text.replace("\n", "\r\n"), name, encoding)) == JOB


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.json", f"```json\n{JSON}```\n"),
        ("job.json", "// nightly\n" + JSON.replace('"}', '",} /* , */,')),
        ("job.json", JSON.replace("\t", "\xa0")),
        ("job.yaml", YAML.replace("  ", "\t")),
        ("job.yaml", YAML.replace(": ", ":\t").replace("\n", "\t\n")),
        ("job.yaml", YAML.replace(" ", "\xa0")),
        ("job.yaml", f"---\n{YAML}---\n"),
    ],
)
def test_a_document_reads_the_same_as_people_type_and_paste_it(save, name, text):
    assert read_document(save(text, name)) == JOB


def test_a_tab_inside_a_value_is_kept(save):
    text = "a:\t'x\ty'\nmake: |\n  all:\n  \tcc\tmain.c\nb: x\xa0y\n"
    assert read_document(save(text)) == {"a": "x\ty", "make": "all:\n\tcc\tmain.c\n", "b": "x\xa0y"}


def test_yaml_scalars_mean_what_they_look_like(save):
    text = "[NO, on, 1e3, 12:30, 010, 2030-01-31, true, -2, .5, ~]"
    assert read_document(save(text)) == ["NO", "on", 1000, "12:30", "010", "2030-01-31", True, -2, 0.5, None]


def test_a_merged_key_may_be_overridden(save):
    assert read_document(save("- &a {x: 1, y: 1}\n- {<<: *a, y: 2}"))[1] == {"x": 1, "y": 2}
    assert read_document(save("y: 0\n<<: [{x: 1, y: 1}, {x: 2, z: 2}]")) == {"x": 1, "y": 0, "z": 2}


def test_quotes_and_tags_settle_a_scalars_type(save):
    assert read_document(save("é:\t['1', !!str 2, !!float 3, 'null', <<]")) == {"é": ["1", "2", 3.0, "null", "<<"]}


def test_a_tab_that_opens_a_block_is_its_text(save):
    assert read_document(save("a:\n  - b: |\n      \tx\n      y\n    c: 1")) == {"a": [{"b": "\tx\ny\n", "c": 1}]}


def test_real_manifests_read_as_pyyaml_reads_them(test_data):
    paths = [*test_data.glob("jobs/*.yaml"), test_data / "crds/keda.yaml"]
    for path in paths:
        assert read_documents(path) == list(filter(None, yaml.load_all(path.read_bytes(), yaml.CSafeLoader)))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.yaml", "cpu: 1\nx: 2\ncpu: 3", "line 3, column 1: the key 'cpu' is also on line 1"),
        ("a.json", '{"a": {"cpu": 1, "cpu": 2}}', "has the key 'cpu' twice"),
        ("a.yaml", "a: 1\n---\nb: 2", "holds 2 documents"),
        ("a.json", "{}\n{}", "holds 2 documents"),
        ("a.yaml", "a:\n  b:\n  \tc: 1", "both tabs and spaces"),
        ("a.yaml", "cpu: 1\n\tmem_gb: 1", "line 2, column 1: is not YAML: it is indented with a tab"),
        ("a.yaml", "a:\n\tb: 1\n  c: 2", "line 2, column 1: is not YAML: it is indented with a tab"),
        ("a.yaml", "a: |\n  x\n  \ty\nb: 1\n  c: 2", "line 5, column 4: is not YAML: it is indented under"),
        ("a.yaml", "a: 'x\n\ty'\nb: 1\n  c: 2", "line 4, column 4: is not YAML: it is indented under"),
        ("a.yaml", "a:\n\tb: echo x: y", "line 2, column 11: is not YAML: a value has a colon"),
        ("a.yaml", "a:\n    b: 1\n  c: 2", "line 3, column 3: is not YAML: it does not line up"),
        ("a.yaml", "a: 1\nb:2\nc: 3", "line 2, column 1: is not YAML: it is no key"),
        ("a.yaml", "a: 'x\nb: 2\n", "line 1, column 4: is not YAML: a quote opens here"),
        ("a.yaml", "a: [1\nb: 2\n", "line 1, column 4: is not YAML: a bracket opens here"),
        ("a.yaml", "a: 'it's'", "text follows a closing quote"),
        ("a.yaml", 'a: "C:\\q"', "a backslash in double quotes"),
        ("a.yaml", "a: @x", "a character that YAML reserves"),
        ("a.yaml", "a: - x", "a list starts on the line of its key"),
        ("a.yaml", "a: !!bool maybe", "is not YAML"),
        ("a.yaml", "!!set a: 1", "is not YAML"),
        ("a.yaml", "!!map a: 1", "is not YAML"),
        ("a.yaml", "a: !!int", "is not YAML"),
        ("a.yaml", "a: !!binary eA==", "is not YAML"),
        ("a.yaml", "&a [*a]", "nested deeper"),
        ("a.yaml", "a: " + "[" * 200_000, "nest"),
        ("a.yaml", "a:\t" + "[" * 200_000, "nest"),
        ("a.yaml", "- " * 200_000, "nested deeper"),
        ("a.yaml", "a: &a 1\n---\nb: *a", "line 3, column 4: is not YAML: the alias *a has no anchor"),
        ("a.yaml", "[a]: 1", "a key is a list or a mapping"),
        ("a.yaml", "<<: 1", "takes only mappings"),
        ("a.yaml", "a: !!python/object/apply:os.getcwd []", "is not YAML"),
        ("a.json", "[" * 5000, "nested deeper"),
        ("a.json", "{\u201ccpu\u201d: 1}", "Use plain double quotation marks"),
        ("a.json", '// x\n{"cpu": 1', "line 2, column 10: is not JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_document_that_would_lose_data_or_cannot_be_read_is_refused(save, name, text, words):
    with pytest.raises(Refusal) as refusal:
        read_document(save(text, name))
    assert words in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_request_body_is_utf8(encoding):
    assert parse_json(JSON.encode()) == JOB
    with pytest.raises(Refusal, match="in UTF-8"):
        parse_json(JSON.encode(encoding))
    with pytest.raises(Refusal, match="in UTF-8"):
        parse_json('{"é": 1}'.encode(encoding) if encoding == "cp1252" else "{}".encode(encoding))


@pytest.mark.parametrize("body", [b'{"a": 1, "a": 2}', b'{"a": 1,}', b"{}{}", b"", b"\xff"])
def test_a_request_body_is_one_document_in_strict_json(body):
    with pytest.raises(Refusal):
        parse_json(body)


@pytest.mark.parametrize(("name", "text"), [("a.yaml", "cpu: 1\n---\n- cpu: 2"), ("a.jsonl", '{"cpu":1}\n{"cpu":2}')])
def test_a_file_of_several_jobs_is_submitted_as_a_list(save, name, text):
    jobs = read_jobs(save(text, name), {})
    assert (jobs.bodies, jobs.is_list) == ([{"cpu": 1}, {"cpu": 2}], True)


def tower(first, step):
    """Thirty anchors, each of which holds the one before it twice."""
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.replace('*', f'*a{n}')}\n" for n in range(30))


@pytest.mark.parametrize(
    "text",
    [
        tower("[]", "[*, *]"),
        tower("{x: 1}", "{<<: [*, *]}"),
        f"text: &text {'x' * 10_000}\ncopies: [{'*text, ' * 10_000}]",
    ],
    ids=["lists", "merges", "long text"],
)
def test_aliases_count_as_what_they_stand_for(save, text):
    with pytest.raises(Refusal, match="limit of 67,108,864 bytes once its aliases are written out"):
        read_document(save(text))


def test_nesting_is_counted_through_aliases(save):
    half = "[" * 40 + "{}" + "]" * 40
    assert read_document(save(f"- &a {half.format('x')}\n- *a"))
    with pytest.raises(Refusal, match="limit of 64 levels"):
        read_document(save(f"- &a {half.format('x')}\n- {half.format('*a')}"))
