using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>
/// Takes out of a parsed program the modules, and the functions, methods and lemmas directly in a module, that some
/// chosen declarations cannot lead to. Dafny refers to these only by name. So whatever has a name that is a token
/// of the text that stays, in any role, stays too, and every name means what it meant.
/// </summary>
class Narrowing {
  /// <summary>These attributes change how other declarations are verified, so whatever has one stays.</summary>
  static readonly HashSet<string> FarReaching = ["fuel", "Fuel", "only", "VerifyOnly"];
  const string Reveal = "reveal_";

  readonly HashSet<string> words = [];
  readonly Dictionary<string, List<Branch>> unnamed = new();
  readonly Stack<Branch> kept;
  readonly bool keepsModulesWhole;

  Narrowing(IEnumerable<Branch> files, bool keepsModulesWhole) => (kept, this.keepsModulesWhole) = (new(files), keepsModulesWhole);

  /// <param name="chosen">Qualified names.</param>
  /// <param name="keepsModulesWhole">Whether only modules are taken out, so that each query stays as it is.</param>
  /// <returns>What was taken out.</returns>
  public static HashSet<Branch> Apply(Program program, IEnumerable<Branch> files, IEnumerable<string> chosen, bool keepsModulesWhole) {
    var dropped = new Narrowing(files, keepsModulesWhole).Unreached(chosen.SelectMany(name => name.Split('.', '#')));
    Remove(program.DefaultModuleDef, dropped.Select(branch => branch.Node).ToHashSet<object>(ReferenceEqualityComparer.Instance));
    return dropped;
  }

  HashSet<Branch> Unreached(IEnumerable<string> start) {
    words.UnionWith(start);
    while (kept.TryPop(out var branch)) {
      var optional = branch.Node is null or LiteralModuleDecl ? branch.Parts.FindAll(IsOptional) : [];
      foreach (var member in optional) {
        var name = ((Declaration)member.Node).NameNode.StartToken.val;
        if (words.Contains(name) || member.TokensOutside([]).Any(token => FarReaching.Contains(token.val))) {
          kept.Push(member);
        } else {
          unnamed.GetOrCreate(name, () => []).Add(member);
        }
      }
      foreach (var token in branch.TokensOutside(optional)) {
        Mention(token.val);
      }
    }
    return [.. unnamed.Values.SelectMany(members => members)];
  }

  bool IsOptional(Branch part) =>
    part.Role == "Members" && (part.Node is LiteralModuleDecl || (part.Node is MethodOrFunction && !keepsModulesWhole));

  void Mention(string word) {
    if (words.Add(word) && unnamed.Remove(word, out var members)) {
      members.ForEach(kept.Push);
    }
    if (word.StartsWith(Reveal, System.StringComparison.Ordinal)) {
      Mention(word[Reveal.Length..]);
    }
  }

  static void Remove(ModuleDefinition module, HashSet<object> dropped) {
    module.SourceDecls.RemoveAll(dropped.Contains);
    module.PrefixNamedModules.RemoveAll(named => dropped.Contains(named.Module));
    module.DefaultClass?.Members.RemoveAll(dropped.Contains);
    module.DefaultClass?.SetMembersBeforeResolution();
    foreach (var inner in Parts.Members(module).OfType<LiteralModuleDecl>()) {
      Remove(inner.ModuleDef, dropped);
    }
  }
}
