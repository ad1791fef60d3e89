"""Running specifications on concrete values, and having Dafny prove what was seen."""
