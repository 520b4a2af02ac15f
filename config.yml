# The example bot's pipeline, which is also the recommended one. Train it with `rasa train -d domain`.
recipe: default.v1
assistant_id: pharmacy
language: en

pipeline:
  - name: reheard_rasa.Repairer
    ontology: [domain/ontology.yml]
    extract_entities: true
  - name: WhitespaceTokenizer # `rasa test nlu` scores entities by token
  - name: reheard_rasa.PhoneticIntentClassifier
  - name: FallbackClassifier
  - name: reheard_rasa.Restorer

policies:
  - name: RulePolicy
