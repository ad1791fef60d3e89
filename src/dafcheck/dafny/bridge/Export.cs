using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>Trees, types and diagnostics as JSON, in the field order of their Python classes.</summary>
/// <param name="names">Null before resolution.</param>
class Export(Json json, Names names) {
  readonly Dictionary<string, int> typeNumbers = new();
  readonly List<(string Text, string Head, string Declared, int[] Arguments, int Base, bool Subset)> types = [];

  /// <summary>The module in whose scope types are spelled.</summary>
  public ModuleDefinition Scope { get; init; }
  public HashSet<INode> Rewritten { get; init; } = [];

  public void Write(Branch branch, Source around = null) {
    var node = branch.Node;
    json.Open().Text(branch.Kind).Text(branch.Role).Text(branch.Source == around ? null : branch.Source.Name)
      .Number(branch.First).Number(branch.Last).List(branch.Parts, part => Write(part, branch.Source))
      .Text(NameOf(node)).Text(Rewritten.Contains(node) ? "Rewritten" : OperatorOf(node));
    if (names != null) {
      json.Number(Number(TypeOf(node))).Text(names.Target(node)).Flag(IsGhost(node));
    }
    json.Close();
  }

  static string NameOf(INode node) => node switch {
    Declaration declaration => declaration.Name,
    IVariable variable => variable.DisplayName,
    NameSegment name => name.Name,
    IdentifierExpr name => name.Name,
    ExprDotName name => name.SuffixName,
    IdPattern pattern => pattern.Id,
    UserSuppliedAtAttribute attribute => "@" + attribute.UserSuppliedName,
    Attributes attribute => attribute.Name,
    AssertStmt { Label: { } label } => label.Name,
    _ => "",
  };

  string OperatorOf(INode node) => node switch {
    IndDatatypeDecl { GroundingCtor: null } when names != null => "Ungrounded",
    TopLevelDeclWithMembers { ParentTypeInformation: { } parents } when parents.GetTypeInstantiationGroups()
      .Any(group => group.Any(way => !way.Item1.Equals(group[0].Item1, keepConstraints: true))) => "ExtendsTwice",
    BinaryExpr binary => BinaryExpr.OpcodeString(binary.Op),
    ChainingExpression chain => string.Join(' ', chain.Operators.Select(BinaryExpr.OpcodeString)),
    UnaryOpExpr unary => unary.Op.ToString(),
    SeqSelectExpr select => select.SelectOne ? "[]" : "[..]",
    LetExpr let => let.Exact ? ":=" : ":|",
    VarDeclStmt { Assign: { } assign } => assign is AssignSuchThatStmt ? ":|" : assign is AssignOrReturnStmt ? ":-" : ":=",
    _ => "",
  };

  static bool IsGhost(INode node) =>
    node is Statement { IsGhost: true } or IVariable { IsGhost: true } or MemberDecl { IsGhost: true };

  public static Type TypeOf(INode node) => node switch {
    Expression expression => expression.Type,
    IVariable variable => variable.Type,
    IdPattern pattern => pattern.BoundVar?.Type,
    TypeRhs allocation => allocation.Type,
    Function function => function.ResultType,
    Field field => field.Type,
    TypeSynonymDeclBase synonym => synonym.Rhs,
    NewtypeDecl newtype => newtype.BaseType,
    _ => null,
  };

  int Number(Type type) {
    type = type?.Normalize();
    // The name of a module or a type is an expression too, with a type of the resolver's own.
    if (type is null or TypeProxy || type.GetType().Name.StartsWith("ResolverType")) {
      return -1;
    }
    var named = (type as UserDefinedType)?.ResolvedClass;
    var arguments = type.TypeArgs.Select(Number).ToArray();
    var text = type.TypeName(DafnyOptions.Default, Scope, true);
    var declared = names.Of(named);
    var key = $"{text} {declared} {string.Join(' ', arguments)}";
    if (!typeNumbers.TryGetValue(key, out var number)) {
      var expanded = type.NormalizeExpand();
      var isAlias = named is TypeSynonymDeclBase and not NonNullTypeDecl && !type.IsArrowTypeWithoutReadEffects && expanded != type;
      var underlying = isAlias ? Number(((TypeSynonymDeclBase)named).RhsWithArgumentIgnoringScope(type.TypeArgs)) : -1;
      typeNumbers[key] = number = types.Count;
      types.Add((text, HeadOf(expanded), declared, arguments, underlying, isAlias && named is SubsetTypeDecl));
    }
    return number;
  }

  static string HeadOf(Type type) => type switch {
    CollectionType collection => collection.CollectionTypeName,
    BitvectorType => "bitvector",
    ArrowType => "arrow",
    UserDefinedType named => named.ResolvedClass switch {
      ArrayClassDecl array => array.Dims == 1 ? "array" : $"array{array.Dims}",
      TupleTypeDecl => "tuple",
      DatatypeDecl => "datatype",
      NewtypeDecl => "newtype",
      TypeParameter => "parameter",
      ClassLikeDecl { IsReferenceTypeDecl: true } => "class",
      _ => "abstract",
    },
    _ => type.ToString(),
  };

  /// <summary>The types that the trees written so far refer to by number.</summary>
  public void WriteTypes() => json.List(types, type => json.Open().Text(type.Text).Text(type.Head).Text(type.Declared)
    .List(type.Arguments, argument => json.Number(argument)).Number(type.Base).Flag(type.Subset).Close());

  public static void Write(Json json, IEnumerable<DafnyDiagnostic> diagnostics) =>
    json.List(diagnostics.Where(diagnostic => diagnostic.Level == ErrorLevel.Error), diagnostic => {
      Place(json.Open().Text(diagnostic.Message), diagnostic.Range).List(diagnostic.RelatedInformation, related =>
        Place(json.Open().Text(related.Message), related.Range).Open().Close().Close()).Close();
    });

  static Json Place(Json json, TokenRange range) {
    var start = range?.StartToken;
    var file = start?.Uri == null ? "" : Source.NameOf(start.Uri);
    return json.Text(file).Number(System.Math.Max(start?.line ?? 0, 0)).Number(System.Math.Max(start?.col - 1 ?? 0, 0));
  }
}
