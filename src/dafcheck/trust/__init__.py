"""What a proof rests on that Dafny has not proved: assumptions, and the verifier's bugs."""
