"""How the pack speaks to its user."""

import logging

# A child of the harness's logger, so that it shares its handler and level.
log = logging.getLogger("lm_eval.legal")


class LegalError(ValueError):
    """Bad input or set-up. The message names the cause and the way out."""
