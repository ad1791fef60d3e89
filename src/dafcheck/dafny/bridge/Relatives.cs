using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>Links between the declarations of a resolved program that Dafny keeps in one direction only, or not at all.</summary>
class Relatives {
  public readonly ILookup<Declaration, Declaration> Overriding, Refining;
  readonly Dictionary<Expression, ConstantField> constants = new(ReferenceEqualityComparer.Instance);
  /// <summary>For the copy of a module that `import X : A` makes, the module `A`.</summary>
  readonly Dictionary<ModuleDefinition, ModuleDefinition> imported = new();
  readonly Written written;

  public Relatives(Program program, List<Declaration> declarations, Written written) {
    this.written = written;
    Overriding = declarations.ToLookup(declaration => (Declaration)(declaration as MemberDecl)?.OverriddenMember);
    Refining = declarations.ToLookup(Written.Refined);
    foreach (var constant in declarations.OfType<ConstantField>().Where(constant => constant.Rhs != null)) {
      constants.TryAdd(constant.Rhs, constant);
    }
    foreach (var import in program.RawModules().SelectMany(module => module.TopLevelDecls).OfType<AbstractModuleDecl>()) {
      if (import is { Signature.ModuleDef: { } copy, OriginalSignature.ModuleDef: { } original }) {
        imported.TryAdd(copy, original);
      }
    }
  }

  /// <summary>The constant that a pattern names. The resolver keeps only its value.</summary>
  public ConstantField ConstantOf(LiteralExpr value) => constants.GetValueOrDefault(value);

  /// <summary>For a copy that an abstract import made, which Dafny never verifies, the declaration that it stands for.</summary>
  public Declaration Imported(Declaration declaration) {
    var top = (declaration as MemberDecl)?.EnclosingClass ?? (TopLevelDecl)declaration;
    if (!IsInsideCopy(top.EnclosingModuleDefinition)) {
      return null;
    }
    var type = Original(top.EnclosingModuleDefinition)?.TopLevelDecls.FirstOrDefault(other => other.Name == top.Name);
    Declaration found = declaration == top ? type
      : (type as TopLevelDeclWithMembers)?.Members.FirstOrDefault(other => other.Name == declaration.Name);
    // The copy also holds what the module has opened.
    return found ?? (Declaration)written.Own(declaration).Node;
  }

  static bool IsInsideCopy(ModuleDefinition module) => module != null && (module.IsFacade || IsInsideCopy(module.EnclosingModule));

  ModuleDefinition Original(ModuleDefinition copy) => copy.IsFacade ? imported.GetValueOrDefault(copy)
    : Original(copy.EnclosingModule)?.TopLevelDecls.OfType<LiteralModuleDecl>().FirstOrDefault(inner => inner.Name == copy.Name)?.ModuleDef;
}
