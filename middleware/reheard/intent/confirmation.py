"""The confirmation check, which corrects any classifier's intent by the polarity of the reply."""

from dataclasses import dataclass

from reheard.intent.classifier import Intent
from reheard.ontology.example_labels import ExampleLabels
from reheard.text.nbest import estimate_relative_posteriors
from reheard.text.polarity import Polarity, classify_polarity, has_qualifying_mark
from reheard.transcript import MAX_CHARACTERS, Alternative, Repair, Transcript

DEFAULT_AFFIRM_INTENT, DEFAULT_DENY_INTENT = "affirm", "deny"
FALLBACK_INTENT = "nlu_fallback"  # Rasa defines it in every domain

_ABSTAINING_INTENTS = (FALLBACK_INTENT, "out_of_scope")
_ASSIGNED_CONFIDENCE = 0.95
# From this confidence, a prediction that agrees with the reply is unchanged, and a weak no does not replace another.
_MIN_CONFIDENT_PROBABILITY = 0.5
_MIN_PLAUSIBLE_PROBABILITY = 0.3  # FallbackClassifier's default threshold; a weak yes replaces only what is below it
_MAX_ALTERNATIVE_COUNT = 10
_MAX_NO_TO_YES_RATIO = 0.3  # of the posteriors in the N-best list


@dataclass(frozen=True)
class ConfirmationCheck:
    """Returns the affirm intent only for an unqualified yes, and recovers a yes or no that the classifier missed.

    Attributes:
        labels: The intents of the bot's examples, which take precedence over the grammar.
        affirm_intent: The intent of a yes. None selects `affirm`, unless the bot has intents and that is not one.
        deny_intent: The intent of a no. None selects `deny` on the same condition.
    """

    labels: ExampleLabels
    affirm_intent: str | None = None
    deny_intent: str | None = None

    def correct_intent(self, transcript: Transcript, repair: Repair, intent: Intent | None) -> Intent | None:
        """Return `intent` itself, or a replacement with a consistent ranking.

        Args:
            transcript: The unrepaired message.
            repair: The result of the repair stage.
            intent: A classifier's prediction, or None if there is none.
        """
        affirm = self._select_name(self.affirm_intent, DEFAULT_AFFIRM_INTENT, intent)
        deny = self._select_name(self.deny_intent, DEFAULT_DENY_INTENT, intent)
        if not (affirm or deny):
            return intent
        find_weak_no = (intent and intent.name == affirm) or _is_replaceable(intent, deny, Polarity.WEAK_NO)
        polarity = self._classify_message(transcript, repair, affirm, deny, find_weak_no)
        is_false_affirm = intent is not None and intent.name == affirm and not polarity.is_yes
        name = affirm if polarity.is_yes else deny if polarity.is_no else None
        if name and (is_false_affirm or _is_replaceable(intent, name, polarity)):
            return replace_intent(intent, name, excluded_name=affirm)
        # The runner-up is not used, since the classifier gave it little probability and the bot would act on it.
        return replace_intent(intent, FALLBACK_INTENT, excluded_name=affirm) if is_false_affirm else intent

    def _select_name(self, configured_name: str | None, default_name: str, intent: Intent | None) -> str | None:
        # A repairer of format 1 stores no intents, so an external classifier's ranking is the only evidence of them.
        known_names = self.labels.intents or ([intent.name, *dict(intent.ranking)] if intent else [default_name])
        return configured_name or (default_name if default_name in known_names else None)

    def _classify_message(
        self, transcript: Transcript, repair: Repair, affirm: str | None, deny: str | None, find_weak_no: bool
    ) -> Polarity:
        """Return the polarity of the hypothesis. An edit or an alternative can remove a yes, but never create one."""

        def classify_text(text: str) -> Polarity:
            polarity = classify_polarity(text, transcript.prompt, find_weak_no=find_weak_no)
            if not (labels := self.labels.get_intents(text[:MAX_CHARACTERS])):
                return polarity
            # Hashes ignore punctuation, so "right?" would otherwise match the example "right".
            if affirm in labels and (polarity.is_yes or not has_qualifying_mark(text)):
                return Polarity.CLEAR_YES if len(labels) == 1 else Polarity.WEAK_YES
            return Polarity.CLEAR_NO if labels == {deny} else Polarity.OTHER

        polarity = classify_text(transcript.text)
        if repair.text != transcript.text and classify_text(repair.text).is_no and not polarity.is_no:
            return Polarity.OTHER if polarity.is_yes else Polarity.WEAK_NO
        if polarity.is_yes and _is_contradicted_by_nbest(transcript):
            return Polarity.OTHER
        # The words may be a value: "right" as a direction, "Roger" as a payee.
        return polarity.weaken() if repair.entities or repair.doubts else polarity


def _is_contradicted_by_nbest(transcript: Transcript) -> bool:
    """Return whether a no competes in the N-best list with the top hypothesis, which is a yes."""
    alternatives = transcript.alternatives[:_MAX_ALTERNATIVE_COUNT]
    if all(alternative.text != transcript.text for alternative in alternatives):
        alternatives = (Alternative(transcript.text), *alternatives)
    posteriors = estimate_relative_posteriors([alternative.score for alternative in alternatives])
    yes_posterior = no_posterior = 0.0
    for alternative, posterior in zip(alternatives, posteriors, strict=True):
        is_top = alternative.text == transcript.text
        polarity = Polarity.CLEAR_YES if is_top else classify_polarity(alternative.text, transcript.prompt)
        yes_posterior += posterior * polarity.is_yes
        no_posterior += posterior * polarity.is_no
    return no_posterior > _MAX_NO_TO_YES_RATIO * yes_posterior


def _is_replaceable(intent: Intent | None, name: str | None, polarity: Polarity) -> bool:
    """Return whether a reply of `polarity`, whose intent is `name`, overrides the classifier's `intent`."""
    if intent is None or intent.name in _ABSTAINING_INTENTS:
        return True
    if intent.name == name or polarity is Polarity.WEAK_NO:
        return intent.confidence < _MIN_CONFIDENT_PROBABILITY
    return polarity is not Polarity.WEAK_YES or intent.confidence < _MIN_PLAUSIBLE_PROBABILITY


def replace_intent(intent: Intent | None, name: str, excluded_name: str | None) -> Intent:
    """Return the intent `name`. The other intents share the remaining probability, and `excluded_name` gets none."""
    others = [
        (other_name, 0.0 if other_name == excluded_name else probability * (1 - _ASSIGNED_CONFIDENCE))
        for other_name, probability in (intent.ranking if intent else ())
        if other_name not in (name, FALLBACK_INTENT)
    ]
    others.sort(key=lambda item: -item[1])
    return Intent(name, _ASSIGNED_CONFIDENCE, ((name, _ASSIGNED_CONFIDENCE), *others))
