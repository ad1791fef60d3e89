using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.Dafny;
using Type = System.Type;

namespace DafCheck;

/// <summary>A node's children. Dafny's own `PreResolveChildren` has gaps and gives no roles, so this reads the fields.</summary>
static class Parts {
  /// <summary>The fields that the parser fills. A part's role is the name of its field.</summary>
  static readonly string[] Roles = """
    Attributes TypeArgs Ins Outs Result Formals Ctors Var Constraint Witness DefaultValue Req Ens Requires Ensures
    YieldRequires YieldEnsures Reads Mod Modifies Decreases Invariants Locals Lhs Lhss LHS LHSs BoundVars LoopIndex
    Assign Rhs Rhss RHS RHSs Range TermLeft Term Test Guard Thn Els Source Cases Pat Alternatives Arguments OrigLit
    Operands PrefixLimits S E E0 E1 E2 Expr Exprs Seq Index Value Array Indices Elements N Initializer Root Updates
    Bindings Args Frame OriginalExpression Lines Hints Start End Message ArrayDimensions ElementInit InitDisplay
    OldExpressions NewExpressions Body ByMethodBody Proof
    """.Split((char[])null, StringSplitOptions.RemoveEmptyEntries);

  /// <summary>Fields with those names that hold something else: a second view, or what resolution found.</summary>
  static readonly (Type Owner, string Role)[] Derived = [
    (typeof(IdentifierExpr), "Var"), (typeof(ChainingExpression), "E"), (typeof(FrameExpression), "E"),
    (typeof(ApplySuffix), "Args"), (typeof(AllocateClass), "Arguments"), (typeof(Attributes), "Attributes"),
    (typeof(LambdaExpr), "Body"), (typeof(CalcStmt), "Result"), (typeof(ForallStmt), "Lhs"),
    (typeof(VarDeclStmt), "Assign"), (typeof(AssignOrReturnStmt), "Attributes"), (typeof(LiteralExpr), "Value"),
    (typeof(DatatypeValue), "Arguments"), (typeof(LetExpr), "BoundVars"), (typeof(CasePattern<BoundVar>), "Expr"),
    (typeof(CasePattern<LocalVariable>), "Expr"), (typeof(Field), "Decreases"),
  ];

  static readonly Dictionary<Type, (string Role, Func<object, object> Get)[]> Fields = new();

  public static List<(string Role, INode Node)> Of(INode node) {
    var parts = new List<(string, INode)>();
    foreach (var (role, get) in FieldsOf(node.GetType())) {
      if (!(role == "Term" && node is SetComprehension { TermIsImplicit: true })) {
        // Each step of a calculation has a block of Dafny's making around its hints.
        Add(parts, role, role == "Hints" ? ((List<BlockStmt>)get(node)).SelectMany(hint => hint.Body) : get(node));
      }
    }
    switch (node) {
      // Its assignment names the variables a second time, so only the right-hand side is taken.
      case VarDeclStmt { Assign: { } assign }:
        parts.AddRange(Of(assign).Where(part => part.Role != "Lhss"));
        break;
      case LiteralModuleDecl { ModuleDef: var module }:
        Add(parts, "Attributes", module.Attributes);
        Add(parts, "Members", Members(module));
        break;
      case TopLevelDeclWithMembers type and not IteratorDecl:
        Add(parts, "Members", type.Members);
        break;
    }
    return parts;
  }

  public static IEnumerable<INode> Members(ModuleDefinition module) => module.SourceDecls
    .Concat(module.PrefixNamedModules.Select(named => named.Module))
    .Concat<INode>(module.DefaultClass?.Members ?? []);

  /// <summary>Adds the nodes in a field's value, looking through what is only a container.</summary>
  static void Add(List<(string, INode)> parts, string role, object value) {
    void Both(object first, object second) {
      Add(parts, role, first);
      Add(parts, role, second);
    }
    switch (value) {
      case null or string or Microsoft.Dafny.Type: break;
      case AttributedExpression clause: Both(clause.E, clause.Attributes); break;
      case Specification<Expression> list: Both(list.Expressions, list.Attributes); break;
      case Specification<FrameExpression> list: Both(list.Expressions, list.Attributes); break;
      case MapDisplayEntry entry: Both(entry.A, entry.B); break;
      case Tuple<Token, string, Expression> update: Add(parts, role, update.Item3); break;
      case ActualBindings bindings: Add(parts, "Args", bindings.ArgumentBindings.Select(binding => binding.Actual)); break;
      case Attributes chain: parts.AddRange(chain.AsEnumerable().Select(attribute => (role, (INode)attribute))); break;
      case ExprRhs rhs:
        Add(parts, role, rhs.Expr);
        Add(parts, "Attributes", rhs.Attributes);
        break;
      // The parser joins `i <- s | p, j | q` into one range, with operators that nobody wrote.
      case BinaryExpr { Op: BinaryExpr.Opcode.And } joined when role == "Range" && !HasOperator(joined, "&&"):
        Both(joined.E0, joined.E1);
        break;
      case BinaryExpr { Op: BinaryExpr.Opcode.In } member when role == "Range" && !HasOperator(member, "in"):
        Add(parts, "Domain", member.E1);
        break;
      case INode node: parts.Add((role, node)); break;
      case IEnumerable items:
        foreach (var item in items) {
          Add(parts, role, item);
        }
        break;
    }
  }

  static bool HasOperator(BinaryExpr expression, string spelling) => expression.E0.EndToken.Next?.val == spelling;

  static (string, Func<object, object>)[] FieldsOf(Type type) {
    if (!Fields.TryGetValue(type, out var fields)) {
      Fields[type] = fields = Roles
        .Where(role => !Derived.Any(derived => derived.Role == role && derived.Owner.IsAssignableFrom(type)))
        .Select(role => (role, Getter(type, role))).Where(field => field.Item2 != null).ToArray();
    }
    return fields;
  }

  static Func<object, object> Getter(Type type, string name) =>
    type.GetMember(name, MemberTypes.Field | MemberTypes.Property, BindingFlags.Public | BindingFlags.Instance)
      .FirstOrDefault() switch {
        FieldInfo field => field.GetValue,
        PropertyInfo property => property.GetValue,
        _ => null,
      };
}
