version: "3.1"

rules:
  - rule: greet
    condition:
      - active_loop: null
    steps:
      - intent: greet
      - action: utter_greet

  - rule: take thanks
    steps:
      - intent: thank
      - action: utter_welcome

  - rule: give the hours
    steps:
      - intent: ask_hours
      - action: utter_hours

  - rule: list the branches
    steps:
      - intent: ask_branches
      - action: utter_branches

  - rule: say what the line is for
    condition:
      - active_loop: null
    steps:
      - or:
          - intent: out_of_scope
          - intent: affirm
      - action: utter_offer

  - rule: accept a no, such as to the next medicine
    condition:
      - active_loop: null
    steps:
      - intent: deny
      - action: utter_anything_else

  - rule: wait for the caller
    steps:
      - intent: hold
      - action: utter_hold

  - rule: fall back
    condition:
      - active_loop: null
    steps:
      - intent: nlu_fallback
      - action: utter_not_understood
      - action: utter_offer

  - rule: start a refill
    condition:
      - active_loop: null
    steps:
      - or:
          - intent: refill
          - intent: inform
      - action: refill_form
      - active_loop: refill_form

  # The rule must utter a response before it returns to the form, or the bot sends none.
  - rule: ask again, or ask about a doubt, when an answer fills no slot
    condition:
      - active_loop: refill_form
    steps:
      - or:
          - intent: refill
          - intent: inform
          - intent: greet
          - intent: out_of_scope
          - intent: nlu_fallback
          - intent: affirm
      - action: utter_not_understood
      - action: refill_form
      - active_loop: refill_form

  - rule: a no to a question about a doubt
    condition:
      - active_loop: refill_form
    steps:
      - intent: deny
      - action: utter_try_again
      - action: refill_form
      - active_loop: refill_form

  - rule: a no to the read-back
    condition:
      - active_loop: refill_form
      - slot_was_set:
          - requested_slot: read_back
    steps:
      - intent: deny
      - action: utter_how_to_change
      - action: refill_form
      - active_loop: refill_form

  # Insert a custom action that authenticates the caller and places the order before utter_ordered.
  # The last exit from the form ends in a restart, which resets the slots for the next refill.
  - rule: a yes to the read-back
    condition:
      - active_loop: refill_form
      - slot_was_set:
          - requested_slot: read_back
          - medicine_next: null
    steps:
      - intent: affirm
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_ordered
      - action: action_restart

  # The Restorer resets the medicine on the next turn, and after a yes fills it from the queue.
  - rule: a yes to the read-back, with another medicine in the queue
    condition:
      - active_loop: refill_form
      - slot_was_set:
          - requested_slot: read_back
          - medicine_next
    steps:
      - intent: affirm
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_ordered
      - action: utter_offer_next

  - rule: cancel with no refill in progress
    condition:
      - active_loop: null
    steps:
      - intent: cancel
      - action: utter_nothing_to_cancel
      - action: action_restart

  - rule: cancel
    condition:
      - active_loop: refill_form
    steps:
      - intent: cancel
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_cancelled
      - action: action_restart

  - rule: leave medical questions to a pharmacist
    steps:
      - intent: ask_pharmacist
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_pharmacist
      - action: action_restart

  - rule: say goodbye
    steps:
      - intent: goodbye
      - action: action_deactivate_loop
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_goodbye
      - action: action_restart
