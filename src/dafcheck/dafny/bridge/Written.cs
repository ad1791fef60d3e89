using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>Finds what was written for each declaration of a resolved program, through `refines` too.</summary>
class Written {
  readonly Dictionary<(Uri, int), Branch> byName = new();

  public Written(IEnumerable<Branch> files) {
    var waiting = new Stack<Branch>(files);
    while (waiting.TryPop(out var branch)) {
      foreach (var member in branch.Parts.Where(part => part.Role == "Members")) {
        byName[Place(((Declaration)member.Node).NameNode.StartToken)] = member;
        waiting.Push(member);
      }
    }
  }

  static (Uri, int) Place(Token token) => (token?.Uri, token?.pos ?? 0);

  public Branch Own(Declaration declaration) =>
    byName.GetValueOrDefault(Place(declaration.NameNode.StartToken)) is { Node: Declaration parsed } branch &&
    parsed.Name == declaration.Name ? branch : null;

  /// <summary>False for what Dafny made up, such as the `Repr` of a class with `{:autocontracts}`.</summary>
  public bool Has(Declaration declaration) => Own(declaration) != null;

  /// <summary>Its tree, without a type's members, and with Dafny's resolved node at each branch.</summary>
  public Branch Of(Declaration declaration) {
    var whole = WithInheritance(declaration);
    if (whole.Node == declaration && Refined(declaration) == null) {
      return whole;
    }
    // Refinement and abstract imports resolve a copy, whose nodes keep their originals' tokens.
    var copies = new Dictionary<object, INode>();
    var waiting = new Stack<INode>([declaration]);
    while (waiting.TryPop(out var node)) {
      copies.TryAdd(Identity(node), node);
      Parts.Of(node).Where(part => part.Role != "Members").ToList().ForEach(part => waiting.Push(part.Node));
    }
    Branch Rebind(Branch branch) =>
      branch.With(branch.Node == null ? null : copies.GetValueOrDefault(Identity(branch.Node), branch.Node), branch.Parts.Select(Rebind));
    return whole.With(declaration, whole.Parts.Select(Rebind));
  }

  /// <summary>A parameter is written in both modules, and the copy may be of either.</summary>
  static object Identity(INode node) =>
    node is Formal formal ? formal.Name : (node.GetType(), Place(node.StartToken), Place(node.EndToken));

  Branch WithInheritance(Declaration declaration) {
    var own = Own(declaration);
    var parts = own.Parts.Where(part => part.Role != "Members");
    if (declaration is MemberDecl && Refined(declaration) is { } refined && Has(refined)) {
      var inherited = WithInheritance(refined);
      if (Own(refined) == own) {
        return inherited;
      }
      // Clauses add up. A signature written as `...`, and a body that is left out, are the original's.
      var signature = own.Parts.Any(part => part.Role is "Ins" or "Outs" or "Result" or "TypeArgs");
      parts = inherited.Parts.Where(part => part.Role switch {
        "Ins" or "Outs" or "Result" or "TypeArgs" => !signature,
        "Attributes" => true,
        _ => part.Kind == "Clause" || own.Parts.All(mine => mine.Role != part.Role),
      }).Concat(parts);
    }
    return own.With(own.Node, parts);
  }

  public static Declaration Refined(Declaration declaration) {
    var top = (declaration as MemberDecl)?.EnclosingClass ?? (TopLevelDecl)declaration;
    var original = top.EnclosingModuleDefinition.Implements?.Target.Def?.TopLevelDecls.FirstOrDefault(other => other.Name == top.Name);
    return declaration == top ? original
      : (original as TopLevelDeclWithMembers)?.Members.FirstOrDefault(other => other.Name == declaration.Name);
  }
}
