using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>A name of its own for each declaration and variable of one resolved program.</summary>
class Names(Written written) {
  readonly Dictionary<object, string> names = new(ReferenceEqualityComparer.Instance);
  readonly Dictionary<string, Declaration> declarations = new();

  public Declaration this[string name] => declarations[name];

  public string Of(IVariable variable) => names.TryGetValue(variable, out var name) ? name : names[variable] = $"${names.Count}";

  /// <returns>Null for what is built into Dafny.</returns>
  public string Of(Declaration declaration) {
    declaration = Origin(declaration);
    if (declaration == null || names.ContainsKey(declaration)) {
      return declaration == null ? null : names[declaration];
    }
    var full = declaration switch {
      Constructor { HasName: false } constructor => $"{Of(constructor.EnclosingClass)}.constructor",
      MemberDecl member => member.FullDafnyName,
      TopLevelDecl top => top.FullDafnyName,
      _ => declaration.Name,
    };
    // A type and a function may share a name, and so may a module and its copy in an abstract import.
    var name = full;
    for (var count = 2; !declarations.TryAdd(name, declaration); count++) {
      name = $"{full}#{count}";
    }
    return names[declaration] = name;
  }

  /// <summary>The declaration that somebody wrote, for one that Dafny derived from it.</summary>
  Declaration Origin(Declaration declaration) => declaration switch {
    PrefixLemma prefix => prefix.ExtremeLemma,
    PrefixPredicate prefix => prefix.ExtremePred,
    NonNullTypeDecl type => Origin(type.Class),
    InternalTypeSynonymDecl synonym => Origin((synonym.Rhs as UserDefinedType)?.ResolvedClass),
    DatatypeCtor constructor => Origin(constructor.EnclosingDatatype),
    MemberDecl { EnclosingClass: IteratorDecl iterator } => iterator,
    DatatypeDestructor or DatatypeDiscriminator => Origin(((MemberDecl)declaration).EnclosingClass),
    // A member with no type around it was merged into another by `refines`.
    null or TypeParameter or ModuleDecl or MemberDecl { EnclosingClass: null } => null,
    _ => written.Has(declaration) ? declaration : null,
  };

  /// <summary>What a name stands for, where this node is one.</summary>
  public string Target(INode node) => node switch {
    IVariable variable => Of(variable),
    IdPattern { BoundVar: { } variable } => Of(variable),
    Declaration declaration and not DatatypeCtor => Of(declaration),
    IdentifierExpr { Var: { } variable } => Of(variable),
    ApplySuffix { ResolvedExpression: null or ApplyExpr } call => call.Lhs.Resolved is MemberSelectExpr { Member: MethodOrConstructor } ? Target(call.Lhs) : null,
    NameSegment or ExprDotName or ApplySuffix => Target(((ConcreteSyntaxExpression)node).ResolvedExpression),
    FunctionCallExpr call => Of(call.Function),
    MemberSelectExpr select => Of(select.Member),
    DatatypeValue value => Of(value.Ctor),
    IdPattern pattern => Of(pattern.Ctor),
    AllocateClass { InitCall: { } call } => Of(call.Method),
    _ => null,
  };
}
