using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>Dafny's resolver, showing the graph from which it finds the order of the modules.</summary>
class Resolver(Program program) : ProgramResolver(program) {
  public Graph<ModuleDecl> Dependencies => dependencies;
}

/// <summary>
/// For a module of a resolved program, a hash of all that its proofs are made from: its text and options, and those
/// of every module that it depends on in Dafny's own graph. Where any of that cannot be found, it has no key.
/// </summary>
class ModuleKeys {
  static readonly string Tools = $"{typeof(Session).Module.ModuleVersionId} {typeof(Program).Module.ModuleVersionId} {Host.SolverVersion}";

  readonly Program program;
  readonly Graph<ModuleDecl> graph;
  readonly HashSet<Branch> dropped;
  /// <summary>What was written for each module definition, import and export. The outermost module has every file.</summary>
  readonly Dictionary<object, List<Branch>> written = new(ReferenceEqualityComparer.Instance);
  readonly Dictionary<ModuleDefinition, LiteralModuleDecl> declarations;
  readonly Dictionary<ModuleDefinition, string> keys = new();
  readonly Dictionary<ModuleDecl, string> outsides = new();
  readonly Dictionary<DafnyOptions, string> settings = new();

  /// <param name="dropped">What `Narrowing` took out.</param>
  public ModuleKeys(Program program, Graph<ModuleDecl> graph, IEnumerable<Branch> files, HashSet<Branch> dropped) {
    (this.program, this.graph, this.dropped) = (program, graph, dropped);
    declarations = graph.GetVertices().Select(vertex => vertex.N).OfType<LiteralModuleDecl>().ToDictionary(module => module.ModuleDef);
    var waiting = new Stack<Branch>(written[program.DefaultModuleDef] = [.. files.OrderBy(file => file.Source.Name, StringComparer.Ordinal)]);
    while (waiting.TryPop(out var branch)) {
      foreach (var part in branch.Parts.Where(part => part.Node is ModuleDecl)) {
        written[Subject((ModuleDecl)part.Node)] = [part];
        waiting.Push(part);
      }
    }
  }

  static object Subject(ModuleDecl module) => (module as LiteralModuleDecl)?.ModuleDef ?? (object)module;

  /// <returns>Null if it has no key.</returns>
  public string Of(ModuleDefinition module) => keys.GetOrCreate(module, () => Key(module));

  /// <summary>A hash of all that a new proof in the module would be made from, or null.</summary>
  public string OfNewProofIn(ModuleDefinition module) =>
    declarations.TryGetValue(module, out var declaration) ? Hash([Tools, Setting(program.Options), Outside(declaration)]) : null;

  string Key(ModuleDefinition module) {
    var parts = new List<string> { Tools, Setting(program.Options) };
    // A module verifies parts of the proofs of the one that it refines.
    for (; module != null; module = module.Implements?.Target.Def) {
      if (!declarations.TryGetValue(module, out var declaration)) {
        return null;
      }
      parts.AddRange([Outside(declaration), Text(declaration, _ => [])]);
    }
    return Hash(parts);
  }

  /// <summary>A hash of what another module's proofs can be made from, which is all but the proofs of its lemmas.</summary>
  string Outside(ModuleDecl module) {
    if (!outsides.TryGetValue(module, out var hash)) {
      var used = graph.FindVertex(module).Successors.Select(vertex => Outside(vertex.N)).Order(StringComparer.Ordinal);
      var members = (module as LiteralModuleDecl)?.ModuleDef.TopLevelDecls.OfType<TopLevelDeclWithMembers>().SelectMany(type => type.Members) ?? [];
      // Any module at all can give a function fuel, which changes its axioms.
      var fuelled = members.OfType<Function>().Select(function => function.IsFueled ? "1" : "0");
      outsides[module] = hash = Hash([module.FullName, Setting(module.Options), Text(module, SealedProof), string.Concat(fuelled), .. Surroundings(module), .. used]);
    }
    return hash;
  }

  /// <summary>A lemma's body, unless it helps to make a function recursive, which changes that function's axioms.</summary>
  static IEnumerable<Branch> SealedProof(Branch member) =>
    member.Node is Lemma lemma && lemma.EnclosingClass?.EnclosingModuleDefinition.CallGraph is { } calls &&
    (calls.FindVertex(lemma) == null || calls.GetSCC(lemma).All(other => other is Lemma))
      ? member.Parts.Where(part => part.Role == "Body") : [];

  /// <summary>The kinds and attributes of the modules around it, which apply inside it too.</summary>
  IEnumerable<string> Surroundings(ModuleDecl module) {
    for (var outer = module.EnclosingModuleDefinition; outer != null; outer = outer.EnclosingModule) {
      var attributes = written.GetValueOrDefault(outer, []).SelectMany(branch => branch.Parts).Where(part => part.Role == "Attributes");
      yield return $"{outer.ModuleKind} {Spelling(attributes.SelectMany(attribute => attribute.TokensOutside([])))}";
    }
  }

  /// <summary>A hash of its tokens, without the modules in it, and without the given parts of its members.</summary>
  string Text(ModuleDecl module, Func<Branch, IEnumerable<Branch>> leftOut) {
    if (!written.TryGetValue(Subject(module), out var branches)) {
      // `module A.B` makes an `A` that nobody wrote.
      var isEmpty = module is LiteralModuleDecl { ModuleDef: var made } &&
                    made.TopLevelDecls.All(inner => inner is LiteralModuleDecl or DefaultClassDecl { Members: [] });
      return isEmpty ? "" : null;
    }
    IEnumerable<Branch> Gaps(Branch part) => part.Node is LiteralModuleDecl || dropped.Contains(part) ? [part] : leftOut(part);
    return Hash(branches.SelectMany(branch => new[] {
      $"{branch.Source.Name} {program.Compilation.AlreadyVerifiedRoots.Contains(branch.Source.Uri)}",
      Spelling(branch.TokensOutside(branch.Parts.SelectMany(Gaps))),
    }));
  }

  /// <summary>Comments and layout are left out, but not whether two tokens touch, as the halves of `>>` do.</summary>
  static string Spelling(IEnumerable<Token> tokens) {
    var (text, end) = (new StringBuilder(), -1);
    foreach (var token in tokens) {
      text.Append(token.pos == end ? '+' : ' ').Append(token.val.Length).Append(':').Append(token.val);
      end = token.pos + Encoding.UTF8.GetByteCount(token.val);
    }
    return text.ToString();
  }

  string Setting(DafnyOptions options) => settings.GetOrCreate(options, () => Hash(options.Options.OptionArguments
    .OrderBy(option => option.Key.Name, StringComparer.Ordinal).Select(option => Hash([option.Key.Name, .. Loader.Spelled(option.Value)]))));

  /// <returns>Null if any part is.</returns>
  static string Hash(IEnumerable<string> parts) {
    var all = parts.ToList();
    return all.Contains(null) ? null : Convert.ToHexString(SHA256.HashData(
      Encoding.UTF8.GetBytes(string.Concat(all.Select(part => $"{part.Length}:{part}")))));
  }
}
