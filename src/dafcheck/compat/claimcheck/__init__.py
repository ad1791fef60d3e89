"""claimcheck's commands, inputs and outputs, converted to and from the audit's."""
