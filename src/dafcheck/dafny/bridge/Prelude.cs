using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.Boogie;
using Microsoft.Dafny;
using Bpl = Microsoft.Boogie;

namespace DafCheck;

/// <summary>
/// The Boogie text that Dafny puts before every module. Dafny parses, resolves and analyses it each
/// time, which takes longer than all the rest of a small program. Here that is done once.
/// </summary>
class Prelude {
  const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;
  static readonly FieldInfo Sink = typeof(BoogieGenerator).GetField("sink", Private);
  static readonly FieldInfo Predefined = typeof(BoogieGenerator).GetField("<Predef>k__BackingField", Private);
  static readonly Dictionary<(int, bool, bool), Prelude> Known = new();

  readonly object predefined;
  readonly List<Bpl.Declaration> declarations;
  readonly Dictionary<object, List<object>> dependencies;
  readonly List<Bpl.Type> basicTypes;
  /// <summary>A translation adds axioms of its own to some of the prelude's functions and constants.</summary>
  readonly List<(Bpl.Declaration Owner, IList<Axiom> Axioms, int Count)> definitions;

  /// <summary>The key holds every option that its text or its analysis depends on.</summary>
  public static Prelude For(DafnyOptions options) =>
    Bpl.Util.GetOrCreate(Known, (options.ArithMode, options.Get(CommonOptionBag.UnicodeCharacters), options.Prune), () => new Prelude(options));

  Prelude(DafnyOptions options) {
    options.DafnyPrelude = null;  // Dafny's own, whatever a project file says.
    var generator = new BoogieGenerator(new BatchErrorReporter(options), new ProofDependencyManager());
    var program = (Bpl.Program)Sink.GetValue(generator);
    predefined = Predefined.GetValue(generator);
    Check(program, [], options);
    declarations = [.. program.TopLevelDeclarations];
    dependencies = Pruner.ComputeDeclarationDependencies(options, program);
    basicTypes = [.. new BasicTypeVisitor(program, _ => true).GetBasicTypes()];
    definitions = [
      .. program.Functions.Select(f => (f, f.OtherDefinitionAxioms, f.OtherDefinitionAxioms.Count)),
      .. program.Constants.Select(c => (c, c.DefinitionAxioms, c.DefinitionAxioms.Count))];
  }

  /// <summary>Takes out what the last translation added, which would keep its whole program in memory.</summary>
  public static void Release() {
    foreach (var (_, axioms, count) in Known.Values.SelectMany(prelude => prelude.definitions)) {
      while (axioms.Count > count) {
        axioms.RemoveAt(count);
      }
    }
    Microsoft.Dafny.Type.ResetScopes();
  }

  /// <summary>The module's own declarations. They are good until the next module is translated.</summary>
  public Bpl.Program Translate(Microsoft.Dafny.Program program, ModuleDefinition module, Selection selection) {
    Release();
    // The generator insists on reading a prelude, and prints what it misses in this one.
    program.Options.DafnyPrelude = "/dev/null";
    var generator = new BoogieGenerator(program.Reporter, program.ProofDependencyManager);
    Sink.SetValue(generator, new Bpl.Program());
    Predefined.SetValue(generator, predefined);
    selection.BeingTranslated = () => generator.CurrentDeclaration;
    try {
      return generator.DoTranslation(program, module);
    } finally {
      selection.BeingTranslated = () => null;
    }
  }

  /// <summary>The steps of Boogie's `GetVerificationTasks` that concern the whole program, which it returns.</summary>
  public Bpl.Program Link(Bpl.Program own, ExecutionEngine engine, DafnyOptions options) {
    Check(own, declarations, options);
    engine.EliminateDeadVariables(own);
    engine.CollectModifies(own);
    engine.CoalesceBlocks(own);
    engine.Inline(own);
    if (options.ExpandLambdas) {
      LambdaHelper.ExpandLambdas(options, own);
    }
    var whole = Holding([.. declarations, .. own.TopLevelDeclarations]);
    if (options.UseAbstractInterpretation) {
      new Bpl.AbstractInterpretation.NativeAbstractInterpretation(options).RunAbstractInterpretation(whole);
    }
    if (dependencies != null) {
      var extended = definitions.Where(each => each.Axioms.Count > each.Count).Select(each => each.Owner);
      whole.DeclarationDependencies = new(dependencies);
      foreach (var (from, to) in Pruner.ComputeDeclarationDependencies(options, Holding([.. own.TopLevelDeclarations, .. extended]))) {
        whole.DeclarationDependencies[from] = [.. dependencies.GetValueOrDefault(from, []), .. to];
      }
    }
    return whole;
  }

  /// <summary>
  /// Before each batch, Boogie's checker walks a whole program to find which basic types it uses. The
  /// prelude uses all that Dafny has, so a program with only those, in that order, gives the same.
  /// </summary>
  public Bpl.Program Outline() => Holding(basicTypes.Select(type =>
    new Bpl.Function(Bpl.Token.NoToken, "f", [], new Bpl.Formal(Bpl.Token.NoToken, new TypedIdent(Bpl.Token.NoToken, "x", type), false))));

  static Bpl.Program Holding(IEnumerable<Bpl.Declaration> declarations) => new() { TopLevelDeclarations = [.. declarations] };

  static void Check(Bpl.Program program, List<Bpl.Declaration> around, DafnyOptions options) {
    var context = new Bpl.ResolutionContext(new Refusal(), options);
    around.ForEach(declaration => declaration.Register(context));
    program.Resolve(context);
    program.Typecheck(options, new Refusal());
  }

  class Refusal : IErrorSink {
    public void Error(Bpl.IToken place, string message) => throw new ArgumentException($"Boogie refuses Dafny's translation: {message}");
  }
}
