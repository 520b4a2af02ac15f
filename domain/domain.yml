version: "3.1"

intents:
  - greet
  - goodbye
  - thank
  - affirm
  - deny
  - hold
  - refill
  - inform
  - cancel
  - ask_hours
  - ask_branches
  - ask_pharmacist
  - out_of_scope

entities:
  - medicine:
      influence_conversation: false
  - branch:
      influence_conversation: false
  - doubt:
      influence_conversation: false
  - medicine_status:
      influence_conversation: false
  - medicine_text:
      influence_conversation: false
  - medicine_queue:
      influence_conversation: false
  - medicine_next:
      influence_conversation: false
  - branch_status:
      influence_conversation: false
  - branch_text:
      influence_conversation: false

slots:
  # A doubt gives a null entity of its candidates' type, which resets the slot, so the form requests it again.
  medicine:
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: medicine
  branch:
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: branch
        not_intent: [ask_hours, ask_branches]
  # "A or B" after a turn with a doubt, and false after any other.
  doubt:
    type: any
    initial_value: false
    mappings:
      - type: from_entity
        entity: doubt
      - type: from_intent
        value: false
        not_intent: hold
  # The status selects a variant of the form's question, and the text fills it. See docs/rasa.md.
  medicine_status:
    type: any
    initial_value: false
    mappings:
      - type: from_entity
        entity: medicine_status
      - type: from_intent
        value: false
        not_intent: hold
  medicine_text:
    type: any
    mappings:
      - type: from_entity
        entity: medicine_text
  branch_status:
    type: any
    initial_value: false
    mappings:
      - type: from_entity
        entity: branch_status
      - type: from_intent
        value: false
        not_intent: hold
  branch_text:
    type: any
    mappings:
      - type: from_entity
        entity: branch_text
  # The medicines that wait for their own order, and the first of them.
  medicine_queue:
    type: any
    mappings:
      - type: from_entity
        entity: medicine_queue
  medicine_next:
    type: text
    mappings:
      - type: from_entity
        entity: medicine_next
  # This slot is never filled. The form reads the order back until a rule deactivates it on an unqualified yes,
  # so a reply that changes the order, such as "yes, at Millbrook", is read back again.
  read_back:
    type: any
    mappings:
      - type: custom
  requested_slot:
    type: categorical
    values: [medicine, branch, read_back]
    mappings:
      - type: custom

forms:
  refill_form:
    ignored_intents: [cancel, ask_pharmacist, hold]
    required_slots: [medicine, branch, read_back]

session_config:
  session_expiration_time: 10
  carry_over_slots_to_new_session: false
