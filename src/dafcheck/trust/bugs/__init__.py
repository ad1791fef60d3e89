"""One file for each known bug of the verifier. `trust.hazards` finds every `BUG` here."""
