"""Offline evaluation: metrics, the HTML report, the synthetic-speech audit and the review of logged turns."""
