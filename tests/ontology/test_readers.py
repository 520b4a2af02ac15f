import json

import pytest

from reheard import ReheardError
from reheard.ontology import Example, NluData, Ontology, Term, Triple, build_ontology, read_sentences

TYPED_TERMS = (Term("Café Noir", "place", "cafe_1", ("caffay nwar", "nwa")), Term("no", "place", "no"))


@pytest.mark.parametrize(
    "content",
    [
        "Café Noir\nC++\n007\n",
        "\ufeffCafé Noir\r\n\r\n  C++ \r\n\ufeff007",
        "# Terms\n-----\n- Café\xa0 Noir\n* C++\n• 007\n",
        "Ca\xadfé Noir\u200b\n\u200eC++\n007\ncafé noir\n",
        'Term;;\n"Café Noir";;\n;;\nC++,\n007\t\n',
        "Our words:\n1.\tCafé Noir\n2) C++\n## Agents\n3. 007\n",
        "–\tCafé Noir\n◦ C++\n\uf0b7\t007\n",
    ],
)
def test_plain_list_formatting_is_stripped(write_file, content):
    terms = build_ontology(NluData(), write_file("terms.txt", content)).terms
    assert terms == tuple(Term(text, None, text) for text in ("Café Noir", "C++", "007"))


def test_plain_list_preserves_punctuation_in_terms(write_file):
    texts = ["1. FC Köln", "Smith, John", "Steins;Gate", "1,000 Islands", '"Weird Al" Yankovic', "#1 Fan", "terms"]
    path = write_file("terms.txt", "\n".join([*texts, '"12"" pizza"']))
    assert [term.text for term in build_ontology(NluData(), path).terms] == [*texts, '12" pizza']


@pytest.mark.parametrize(
    "texts", [["1. FC Köln", "1. FC Nürnberg", "1. FSV Mainz 05"], ["Whole life", "Life insurance, term", "Annuity"]]
)
def test_terms_resembling_numbering_or_header_are_preserved(write_file, texts):
    assert [term.text for term in build_ontology(NluData(), write_file("t.txt", "\n".join(texts))).terms] == texts


@pytest.mark.parametrize("content", ["- >\n  Queen - Innuendo\n- oboe\n", "- Queen -\n  Innuendo\n- oboe\n"])
def test_folded_yaml_term_may_contain_dash(write_file, content):
    terms = build_ontology(NluData(), write_file("t.yml", f"terms:\n{content}")).terms
    assert [term.text for term in terms] == ["Queen - Innuendo", "oboe"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "t.json",
            '[{"term": "Caf\\u00e9 Noir", "entity": "place", "value": "cafe_1",'
            ' "sounds_like": "caffay\xa0nwar, nwa"},\n'
            '\t{"Term": "no", "entity": "place"}, "\\ud83d\\ude00"]',
        ),
        ("t.csv", "term,entity,value,sounds_like\nCafé Noir,place,cafe_1,caffay nwar|nwa\nno,place,,\n"),
        ("t.csv", '```\nSounds Like;Term;Entity;Value\n"caffay nwar\nnwa";Café Noir;place;cafe_1\n;no;Place.\n;```'),
        ("t.tsv", "term\tentity\tvalue\tsounds_like\nCafé Noir\tplace\tcafe_1\tcaffay nwar, nwa\nno\tplace\n"),
        (
            "t.yml",
            "terms:\n  Café Noir: {entity: place, value: cafe_1, sounds_like: [caffay nwar, nwa]}\n"
            "  no: {entity: place}\n",
        ),
        (
            "t.YAML",
            "\ufeff---\r\nTerms:\r\n- Café Noir: &a {Entity: place, value: cafe_1, sounds like: [caffay nwar, nwa]}\r\n"
            "- no: {<<: *a, value: ~, sounds like: []}\r\n",
        ),
    ],
)
def test_all_formats_parse_to_same_typed_terms(write_file, name, content):
    assert build_ontology(NluData(), write_file(name, content)).terms == TYPED_TERMS


def test_delimited_names_are_split(write_file):
    ontology = build_ontology(
        NluData(), write_file("o.yml", "terms:\n  bass:\n    entity: a, b\nkeep_slots: pin, surname\n")
    )
    assert ([term.entity for term in ontology.terms], ontology.keep_slots) == (["a", "b"], ("pin", "surname"))
    assert build_ontology(NluData(), write_file("t.csv", "term,entity\nbass,a|b\n")).terms == ontology.terms


def test_entity_names_use_spelling_from_nlu_data(write_file):
    table = write_file("t.csv", "term,entity\nAnn,First Name\nBo,First Name\nRome,City\nOslo,city\n")
    terms = build_ontology(NluData(lookups={"first_name": ["Cy"], "city": ["Bern"], "City": ["Riga"]}), table).terms
    assert [term.entity for term in terms[:4]] == ["first_name", "first_name", "City", "city"]


def test_ontology_round_trips_through_json(write_file):
    content = "terms: [oboe]\ntriples:\n- [tune, takes, oboe]\nkeep: viola da gamba\nkeep_slots: [pin]\n"
    ontology = build_ontology(NluData(), write_file("o.yml", content))
    assert ontology == Ontology(
        (Term("oboe", None, "oboe"),), (Triple("tune", "takes", "oboe"),), ("viola da gamba",), ("pin",)
    )
    assert Ontology.from_json(json.loads(json.dumps(ontology.to_json()))) == ontology


def test_ontology_json_has_stored_keys():
    ontology = Ontology(
        (Term("sax", "wind", "saxophone", ("sacks",)),), (Triple("a", "b", "c"),), ("d",), ("e",), {"f": "g"}
    )
    expected = {
        "terms": [["sax", "wind", "saxophone", "sacks"]],
        "triples": [["a", "b", "c"]],
        "keep": ["d"],
        "keep_slots": ["e"],
        "slot_entities": {"f": "g"},
    }
    assert ontology.to_json() == expected
    assert Ontology.from_json(expected) == ontology


def test_domain_directory_provides_categorical_slot_values(write_file):
    write_file("domain/._slots.yml", b"\0\5\x16")
    write_file("domain/responses.yml", "responses:\n  utter_hi:\n  - text: Hi\n")
    path = write_file(
        "domain/slots.yml",
        "slots:\n  size: &size\n    type: Categorical\n    values: [extra_large, off]\n"
        "    mappings:\n    - {type: from_entity, entity: cup}\n  spare:\n    <<: *size\n    values: [tiny]\n",
    )
    ontology = build_ontology(NluData(), path.parent)
    assert [(term.text, term.entity, term.value) for term in ontology.terms] == [
        ("extra large", "cup", "extra_large"),
        ("off", "cup", "off"),
        ("tiny", "cup", "tiny"),
    ]
    assert ontology.slot_entities == {"size": "cup", "spare": "cup"}


def test_synonym_inherits_entity_type_of_its_value():
    terms = build_ontology(NluData(lookups={"instrument": ["violin"]}, synonyms={"fiddle": "violin"})).terms
    assert terms[1] == Term("fiddle", "instrument", "violin")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "\n", "contains no terms"),
        ("t.csv", "term,entity\n", "contains no terms"),
        ("t.yml", "", "contains no terms"),
        ("t.txt", "oboe\n" + "a" * 201, "line 2: a term is limited"),
        ("t.txt", "oboe\tinstrument\n", "line 1: a plain list has one term per line"),
        ("t.txt", "term,entity\noboe,instrument\n", "line 1: a plain list has one term per line"),
        ("t.txt", "Our terms\n\nEntity;Term\nwind;oboe\n", "line 3: a plain list has one term per line"),
        ("t.txt", "harp\noboe,wind\nviola,strings\n", "line 2: a plain list has one term per line"),
        ("t.txt", "oboe, viola, harp\n", "line 1: a plain list has one term per line"),
        ("t.yml.txt", "terms:\n  oboe: {entity: wind}\n", "line 2: this is not a plain list"),
        ("t.jsonl", '{"term": "oboe"}\n', "line 1: this is not a plain list"),
        ("t.yml", "terms:\n- " + "a" * 201, "line 2: a term is limited"),
        ("t.yml", "terms:\n- oboe\n  - viola\n", "line 2: the next item is over-indented"),
        ("t.yml", "terms:\n  wind: [oboe]\n", "line 2: expected a term and its fields"),
        ("t.yml", "nlu:\n- lookup: wind\n  examples: >\n    - oboe\n    - flute\n", r"line 3: write `examples: \|`"),
        ("t.csv", "term,entity\n,place\n", "line 2: the `term` cell is empty"),
        ("t.csv", "term,entities\noboe,instrument\n", "line 1: .*Did you mean `entity`"),
        ("t.yml", "oboe\nviola\n", "line 1: .*needs the suffix .txt"),
        ("t.yml", "terms:\n  oboe\n  viola\n", "line 2: .*start each term with `- `"),
        ("t.yml", "terms: []\ntripels: []\n", "line 2: .*Did you mean `triples`"),
        ("t.yml", "terms: [a]\nterms: [b]\n", "line 2: duplicate key `terms`"),
        ("t.yml", "triples:\n- [a, b]\n", "line 2: a triple must be"),
        ("t.yml", "terms:\n\t- oboe\n", "line 2: YAML does not allow a tab"),
        ("t.yml", "keep:\xa0[a]\nterms: [b]\n", "line 1: YAML does not allow a no-break space"),
        ("t.yml", "terms:\n- é\n- \x1b\n", "line 3: not valid YAML"),
        ("t.yml", "terms: &a\n  <<: *a\n", "line 1: `<<` refers to a mapping"),
    ],
)
def test_invalid_ontology_error_names_line_and_cause(write_file, name, content, message):
    with pytest.raises(ReheardError, match=f"{name}[,:] {message}"):
        build_ontology(NluData(), write_file(name, content))


def test_read_sentences_strips_lines_and_skips_empty_ones(write_file):
    path = write_file("s.txt", "\ufeffTune it, please.\r\n\r\n Rent one \r")
    assert read_sentences(path) == ["Tune it, please.", "Rent one"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.txt", "\n", "contains no sentences"),
        ("s.csv", "text,intent\nhello,greet\n", "plain text"),
        pytest.param("s.txt", "hello\n" + "a" * 5001, "line 2: a sentence is limited", id="overlong"),
    ],
)
def test_read_sentences_rejects_invalid_file(write_file, name, content, message):
    with pytest.raises(ReheardError, match=message):
        read_sentences(write_file(name, content))


def test_read_sentences_accepts_paths_and_examples(write_file):
    sources = iter([Example(" Tune it "), str(write_file("s.txt", "Rent one\n")), Example(" "), Example("s.txt")])
    assert read_sentences(sources) == ["Tune it", "Rent one", "s.txt"]
    assert read_sentences(Example("Tune it")) == ["Tune it"]
    with pytest.raises(ReheardError, match="`Example` in `sentences`: a sentence is limited"):
        read_sentences(Example("a" * 5001))
