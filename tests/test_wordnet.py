import gzip
from importlib import import_module

import pytest

import kgml
from kgml import KgmlError
from kgml.files import bundled
from kgml.sources import wordnet
from kgml.sources.queries import query_text, ready_queries
from kgml.sources.wordnet_demo import write_demo

DEMO = bundled("ontologies") / "wordnet-demo.ttl.gz"
EXTRACTS = DEMO, kgml.example("places")
SYNSET = "urn:kgml:synset#"


@pytest.fixture(scope="module")
def corpus(data):
    import nltk

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [str(data / "nltk_data"), *nltk.data.path])
        yield wordnet.load_corpus()


def test_the_demo_task_is_worth_learning():
    source = kgml.open_source(DEMO)
    task = kgml.make_task(source, query=query_text("wordnet-demo"))
    assert len(task.entities) == 800
    notes = kgml.learn(source, task).run.notes
    assert any("dropped wn:lexfile" in note for note in notes)
    assert not any("gives the label away" in note for note in notes)
    results = kgml.evaluate(source, task, ["tree", "majority"], folds=3).results
    tree, majority = (result.as_dict() for result in results)
    assert tree["accuracy"] > 0.8 > 0.3 > majority["accuracy"]


@pytest.mark.parametrize("extract", EXTRACTS, ids=lambda path: path.name)
def test_the_demo_carries_its_notice(extract):
    notice = (bundled("ontologies") / "wordnet-LICENSE.txt").read_text()
    text = gzip.decompress(extract.read_bytes()).decode()
    assert "Princeton University" in notice and extract.stat().st_size < 1_000_000
    assert all(line.strip() in text for line in notice.splitlines())


def test_the_demo_is_what_the_code_makes(corpus, tmp_path):
    write_demo(tmp_path)
    for extract in EXTRACTS:
        made = (tmp_path / extract.name).read_bytes()
        assert gzip.decompress(made) == gzip.decompress(extract.read_bytes())


def test_the_wordnet_name_and_its_ready_queries(corpus, tmp_path, monkeypatch):
    synsets = {*corpus.synsets("bank"), *corpus.synsets("good"), *corpus.synsets("24/7")}
    synsets.update(*corpus.synset("dog.n.01").hypernym_paths())
    monkeypatch.setenv("KGML_CACHE", str(tmp_path))
    monkeypatch.setattr(corpus, "all_synsets", lambda: sorted(synsets))
    kgml.open_source("wordnet")
    monkeypatch.setattr(wordnet, "load_corpus", None)  # it is kept, so NLTK is needed no more

    source = kgml.open_source("wordnet")
    ready = [name for name in ready_queries() if name.startswith("wordnet-")]
    found = {name: {str(row[0]) for row in source.query(query_text(name))} for name in ready}

    def iris(chosen):
        return {SYNSET + synset.name().replace(".", "-") for synset in chosen}

    assert found == {
        "wordnet-demo": iris(s for s in synsets if s.lexname() == "noun.animal"),
        "wordnet-hypernyms": iris(corpus.synset("dog.n.01").closure(lambda s: s.hypernyms())),
        "wordnet-senses": iris(s for s in synsets if "bank" in s.lemma_names()),
        "wordnet-verb-fields": iris(corpus.synsets("bank", "v")),
    }
    assert source.query("ASK { sense:good-a-01-good wn:antonym sense:bad-a-01-bad }").askAnswer
    assert source.query("ASK { synset:dog-n-01 wn:mero_part synset:flag-n-07 }").askAnswer
    entities, labels = kgml.instances(source, target="wn:lexfile")
    assert len(entities) == len(synsets) and "noun.animal" in labels
    assert len(kgml.open_source("wordnet", DEMO).graph) > len(source.graph)


@pytest.mark.parametrize("offline", ["1", ""])
def test_a_missing_corpus(monkeypatch, offline):
    import nltk

    class Missing:
        def ensure_loaded(self):
            raise LookupError

    asked = []
    monkeypatch.setitem(vars(import_module("nltk.corpus")), "wordnet", Missing())
    monkeypatch.setattr(nltk, "download", lambda name, **options: asked.append(name))
    monkeypatch.setenv("KGML_OFFLINE", offline)
    with pytest.raises(KgmlError, match="NLTK_DATA"):
        wordnet.load_corpus()
    assert asked == ([] if offline else ["wordnet"])
