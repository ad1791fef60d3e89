using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using Microsoft.Dafny;
using VC;
using Bpl = Microsoft.Boogie;

namespace DafCheck;

/// <summary>What Dafny and Boogie themselves say a proof can depend on, to set beside what dafcheck works out.</summary>
public partial class Session {
  static readonly Lazy<HashSet<string>> Literals = new(() => {
    using var assembly = new PEReader(File.OpenRead(typeof(Attributes).Assembly.Location));
    var metadata = assembly.GetMetadataReader();
    var literals = new HashSet<string>();
    for (var handle = MetadataTokens.UserStringHandle(1); !handle.IsNil; handle = metadata.GetNextHandle(handle)) {
      literals.Add(metadata.GetUserString(handle));
    }
    return literals;
  });

  /// <summary>Whether Dafny's code has this string. It looks attributes up by name, and passes on to Boogie only those that it names.</summary>
  public static bool Mentions(string word) => Literals.Value.Contains(word);

  /// <summary>What `dafny audit` finds: the declaration, if somebody wrote it, and the issue.</summary>
  public string Audited() => Json.Of(json => json.List(program.Assumptions(null), assumption =>
    json.Open().Text(IsDerived(assumption.decl) ? null : names.Of(assumption.decl)).Text(assumption.desc.Issue).Close()));

  /// <summary>Dafny marks these as axioms, and verifies the declaration that it derives them from.</summary>
  static bool IsDerived(Declaration declaration) => declaration is PrefixLemma or PrefixPredicate or MemberDecl { EnclosingClass: IteratorDecl };

  /// <summary>
  /// For each procedure that Dafny would verify: its declaration, and the declarations behind its calls and behind the
  /// symbols that Boogie keeps when it prunes the program for it. Each of its batches keeps a part of those.
  /// </summary>
  public string Pruned() => Json.Of(json => {
    var options = program.Options;
    var symbols = new Dictionary<string, Declaration>();
    foreach (var top in program.RawModules().SelectMany(module => module.TopLevelDecls)) {
      symbols.TryAdd(top.FullSanitizedName, top);
      (top as TopLevelDeclWithMembers)?.Members.ForEach(member => symbols.TryAdd(member.FullSanitizedName, member));
    }
    using var engine = new Bpl.ExecutionEngine(options, new Bpl.EmptyVerificationResultCache(), InlineScheduler.Instance);
    json.Open();
    foreach (var module in Verifiable(null).Select(owner => owner.ContainingModule).Distinct()) {
      var prelude = Prelude.For(options);
      var boogie = prelude.Link(prelude.Translate(program, module, new Selection([], [], chosenOnly: false)), engine, options);
      foreach (var body in boogie.Implementations.ToList()) {
        var called = body.Blocks.SelectMany(block => block.Cmds).OfType<Bpl.CallCmd>().Select(call => call.callee).ToList();
        new VerificationConditionGenerator(boogie, engine.CheckerPool).PrepareImplementation(
          new ImplementationRun(body, TextWriter.Null), new VerificationResultCollector(options), out _, out _);
        if (!body.Blocks.Any(block => block.Cmds.Any(command => command is Bpl.AssertCmd))) {
          continue;
        }
        var kept = Bpl.Pruner.GetLiveDeclarations(options, boogie, body.Blocks).LiveDeclarations
          .Where(symbol => symbol is Bpl.Function or Bpl.Constant).Select(symbol => ((Bpl.NamedDeclaration)symbol).Name);
        var owner = (Declaration)body.tok.GetType().GetProperty("CanVerify").GetValue(body.tok);
        var found = called.Concat(kept).Select(symbol => (Symbol: symbol, Name: names.Of(Behind(symbol, symbols))));
        json.Open().Text(names.Of(owner)).List(found.Where(pair => pair.Name != null), pair => json.Open().Text(pair.Name).Text(pair.Symbol).Close()).Close();
      }
    }
    json.Close();
  });

  /// <summary>A symbol holds a declaration's name among other parts, as in `Tclass.M.C?`, `#M.List.Cons` and `M.__default.F#canCall`.</summary>
  static Declaration Behind(string symbol, Dictionary<string, Declaration> symbols) {
    foreach (var part in symbol.Split('#', '$').Select(part => part.TrimEnd('?'))) {
      var name = part.Split('.', 2) is ["Tclass" or "Tagclass" or "class", var rest] ? rest : part;
      if (symbols.TryGetValue(name, out var found) || symbols.TryGetValue(name[..Math.Max(name.LastIndexOf('.'), 0)], out found)) {
        return found;
      }
    }
    return null;
  }
}
