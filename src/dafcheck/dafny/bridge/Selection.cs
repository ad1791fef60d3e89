using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>
/// Stands in for Dafny's set of files to verify, which the translator consults before it translates a proof.
/// This one adds the files of the chosen declarations, so that they are verified even in a library.
/// </summary>
/// <param name="chosenOnly">
/// Whether the proofs of other functions and methods are left untranslated. That saves time, but Dafny declares
/// some symbols where it first meets them, so a query may list its axioms in another order than `dafny verify`'s.
/// </param>
class Selection(IEnumerable<Uri> files, IReadOnlyCollection<ICanVerify> chosen, bool chosenOnly)
  : HashSet<Uri>(files.Concat(chosen.SelectMany(owner => new[] { owner.Origin.Uri, owner.ContainingModule.Origin.Uri }))), ICollection<Uri> {
  readonly HashSet<object> wanted = [.. chosen, .. chosen.OfType<DatatypeCtor>().Select(constructor => constructor.EnclosingDatatype)];

  public Func<Declaration> BeingTranslated { get; set; } = () => null;

  bool ICollection<Uri>.Contains(Uri file) => Contains(file) && !(chosenOnly && IsUnwanted(BeingTranslated()));

  // A type's own checks may be translated in the turn of one of its members.
  bool IsUnwanted(Declaration declaration) =>
    declaration is MethodOrFunction member && !wanted.Contains(member) && !wanted.Contains(member.EnclosingClass);
}
