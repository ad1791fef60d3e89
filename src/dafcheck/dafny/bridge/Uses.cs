using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>
/// Every declaration that one declaration uses, and where: those that it names, and those that Dafny
/// supplies, such as the calls behind `:-`, default arguments and inferred types.
/// </summary>
class Uses {
  public readonly List<(Declaration Used, Token At)> Found = [];
  /// <summary>What its proof can depend on, though a reader of its text needs no definition of it.</summary>
  public readonly List<Declaration> Implied = [];
  /// <summary>Each generic member that it uses, with each type that is part of a type argument of that use.</summary>
  public readonly List<(Declaration Generic, Declaration Argument)> TypeArguments = [];
  /// <summary>
  /// Quantifiers that Dafny rewrote around a call or a let, which it does unsoundly (its issue 6158). One of Dafny's
  /// making, as for a `forall` statement or a default argument, is given as the smallest written thing that holds it.
  /// </summary>
  public readonly HashSet<INode> Rewritten = new(ReferenceEqualityComparer.Instance);
  readonly HashSet<INode> seen = new(ReferenceEqualityComparer.Instance);
  readonly Relatives relatives;
  INode holder;

  public Uses(Declaration declaration, Branch written, Relatives relatives) {
    this.relatives = relatives;
    var at = declaration.NameNode.StartToken;
    Add(Export.TypeOf(declaration), at);
    (declaration as TopLevelDeclWithMembers)?.Traits.ForEach(trait => Add(trait, at));
    var parameters = (declaration as TopLevelDecl)?.TypeArgs ?? (declaration as MethodOrFunction)?.TypeArgs ?? [];
    Implied.AddRange(parameters.SelectMany(parameter => parameter.TypeBounds).SelectMany(Declared));
    if (declaration is MemberDecl { IsStatic: false } member) {
      Implied.Add(member.EnclosingClass);
    }
    // A constructor gives each field its first value, whether or not it names the field.
    if (declaration is Constructor { EnclosingClass: TopLevelDeclWithMembers type }) {
      Implied.AddRange(type.Members.Concat(type.InheritedMembers).Where(field => field is Field { IsStatic: false } and not ConstantField { Rhs: not null }));
    }
    Visit(written, at);
    holder = declaration;
    // Attributes such as `{:autocontracts}` and `{:autoReq}` add to what was written.
    Parts.Of(declaration).ForEach(part => Visit(part.Node, at));
  }

  void Visit(Branch branch, Token at) {
    at = branch.Source.Tokens[branch.First];
    // Parts come first, so that a use is placed at the smallest written thing that holds it.
    branch.Parts.ForEach(part => Visit(part, at));
    if (branch.Node is not (null or Declaration)) {
      Visit(holder = branch.Node, at);
    }
  }

  void Visit(INode node, Token at) {
    if (node is null or Declaration or Type || !seen.Add(node)) {
      return;
    }
    Add(Export.TypeOf(node), at);
    switch (node) {
      case FunctionCallExpr call:
        Add(call.Function, [.. call.TypeApplication_AtEnclosingClass ?? [], .. call.TypeApplication_JustFunction ?? []], at);
        break;
      case MemberSelectExpr select:
        Add(select.Member, [.. select.TypeApplicationAtEnclosingClass ?? [], .. select.TypeApplicationJustMember ?? []], at);
        break;
      case IdPattern { ResolvedLit: { } value }: Found.Add((relatives.ConstantOf(value), at)); break;
      case FrameExpression { Field: { } field }: Implied.Add(field); break;
      case FieldLocation location: Implied.Add(location.Field); break;
      case HideRevealStmt statement: Implied.AddRange(statement.OffsetMembers ?? []); break;
      case TypeUnaryExpr conversion: Add(conversion.ToType, at); break;
      case QuantifierExpr { SplitQuantifier: { } parts } when parts.Any(IsRewrittenUnsoundly):
        Rewritten.Add(holder);
        break;
    }
    IEnumerable<INode> inner = node switch {
      ConcreteSyntaxExpression concrete => [concrete.ResolvedExpression],
      StmtExpr expression => [expression.S, expression.E],
      Expression expression => expression.SubExpressions,
      HideRevealStmt => [],
      Statement statement => statement.SubStatements.Concat<INode>(statement.SubExpressions),
      AllocateClass allocation => [allocation.InitCall],
      _ => [],
    };
    foreach (var part in inner) {
      Visit(part, at);
    }
  }

  void Add(MemberDecl member, List<Type> typeArguments, Token at) {
    Found.Add((member, at));
    TypeArguments.AddRange(typeArguments.SelectMany(Declared).Select(argument => ((Declaration)member, argument)));
  }

  void Add(Type type, Token at) => Found.AddRange(Declared(type).Select(declared => (declared, at)));

  /// <summary>The declarations of a type and of its arguments, to any depth.</summary>
  static IEnumerable<Declaration> Declared(Type type) => type?.Normalize() switch {
    null => [],
    UserDefinedType named => named.TypeArgs.SelectMany(Declared).Prepend(named.ResolvedClass),
    var other => other.TypeArgs.SelectMany(Declared),
  };

  /// <summary>A rewrite adds a variable `_t#0` to the quantifier, and `_t#0 == E` to its range.</summary>
  static bool IsRewrittenUnsoundly(Expression quantifier) => Within(quantifier).Any(expression =>
    expression is BinaryExpr { Op: BinaryExpr.Opcode.Eq, E0: IdentifierExpr name } binding && name.Name.StartsWith("_t#") &&
    Within(binding.E1).Any(inner => inner is FunctionCallExpr or ApplyExpr or LetExpr or StmtExpr or NestedMatchExpr));

  static IEnumerable<Expression> Within(Expression root) {
    var waiting = new Stack<Expression>([root]);
    while (waiting.TryPop(out var expression)) {
      yield return expression;
      foreach (var inner in expression.SubExpressions) {
        waiting.Push(inner);
      }
    }
  }
}
