# A synthetic garden shop. write_fixture.py generates logs.jsonl.
recipe: default.v1
assistant_id: garden
language: en
pipeline:
  - name: reheard_rasa.Repairer
    ontology: [ontology.yml, domain.yml]
    sentences: [sentences.txt]
    logs: [logs.jsonl]
    extract_entities: true
  - name: reheard_rasa.PhoneticIntentClassifier
    logs: [logs.jsonl]
  - name: reheard_rasa.Restorer
policies:
  - name: RulePolicy
