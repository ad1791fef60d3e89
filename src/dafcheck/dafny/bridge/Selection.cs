using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>
/// Stands in for Dafny's set of files to verify, which the translator consults before it translates a
/// proof. This one holds every file, libraries too, except while the translator is at a function or method
/// that was not chosen. So what is chosen is verified wherever it is written, and other proofs cost nothing.
/// </summary>
class Selection(IReadOnlyCollection<ICanVerify> chosen) : HashSet<Uri>, ICollection<Uri> {
  readonly HashSet<object> wanted = [.. chosen, .. chosen.OfType<DatatypeCtor>().Select(constructor => constructor.EnclosingDatatype)];

  public Func<Declaration> BeingTranslated { get; set; } = () => null;

  // A type's own checks may be translated in the turn of one of its members.
  bool ICollection<Uri>.Contains(Uri file) =>
    BeingTranslated() is not MethodOrFunction member || wanted.Contains(member) || wanted.Contains(member.EnclosingClass);
}
