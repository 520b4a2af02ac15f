# Rasa's `rest` channel, with the repaired text in the tracker. Like Rasa's own, it lets anyone in who can reach it.
reheard_rasa.RestChannel:
