version: "3.1"

stories:
  - story: a refill, read back and ordered
    steps:
      - user: hello
        intent: greet
      - action: utter_greet
      - user: I need a refill of [metformin](medicine)
        intent: refill
      - action: refill_form
      - active_loop: refill_form
      - slot_was_set:
          - requested_slot: branch
      - user: at [Millbrook](branch)
        intent: inform
      - action: refill_form
      - slot_was_set:
          - requested_slot: read_back
      - user: yes please
        intent: affirm
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_ordered
      - action: action_restart

  - story: a question in the middle of a refill, which is then cancelled
    steps:
      - user: can I get a refill
        intent: refill
      - action: refill_form
      - active_loop: refill_form
      - slot_was_set:
          - requested_slot: medicine
      - user: what time do you close
        intent: ask_hours
      - action: utter_hours
      - action: refill_form
      - user: never mind
        intent: cancel
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_cancelled
      - action: action_restart

  - story: a medical question
    steps:
      - user: what are the side effects of [losartan](medicine)
        intent: ask_pharmacist
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_pharmacist
      - action: action_restart
