using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>One Dafny program, as Python sees it. Every method that returns a string returns JSON.</summary>
public partial class Session {
  /// <summary>Of a syntax tree. Each operator of a chain such as `a + b + c` adds one, and so does each `else if`.</summary>
  const int MostLevels = 1000;

  readonly Uri root;
  Loader loader;
  BatchErrorReporter reporter;
  Program program;
  Written written;
  Names names;
  List<Declaration> declarations;
  Lazy<ModuleKeys> keys;

  static Uri UriOf(string path) => new UriBuilder { Scheme = "file", Host = "", Path = path.Replace("%", "%25") }.Uri;

  /// <summary>The process id of the Z3 that all sessions share, or 0.</summary>
  public static int SolverId => Verifier.SolverId;

  public static string Scan(string path, string text) => Json.Of(new Source(UriOf(path), text).Write);

  /// <summary>Parses `path`. The files named in `paths` are taken from `texts`, and not from disk.</summary>
  public Session(string path, string[] paths, string[] texts, string project, string[] flags, bool includes) {
    root = UriOf(path);
    loader = new Loader(new Disk(new InMemoryFileSystem(paths.Zip(texts).ToDictionary(file => UriOf(file.First), file => file.Second))));
    try {
      reporter = new BatchErrorReporter(Settings.For(project, flags));
    } catch (BadOptions error) {
      reporter = new BatchErrorReporter(DafnyOptions.Default);
      reporter.Error(MessageSource.Project, "", new Token(1, 1) { Uri = UriOf(project ?? path) }, "{0}", error.Message);
      return;
    }
    reporter.Options.DisallowIncludes = !includes;
    program = loader.Load(root, reporter);
  }

  /// <summary>Lets go of the program. The session is of no further use.</summary>
  public void Close() => (loader, reporter, program, written, names, declarations, keys, relatives) = (null, null, null, null, null, null, null, null);

  public string Errors() => Json.Of(json => Export.Write(json, reporter.AllMessages));

  /// <summary>In the form of errors, which are all that `Export` writes.</summary>
  public string Warnings() => Json.Of(json => Export.Write(json, reporter.AllMessages
    .Where(message => message.Level == ErrorLevel.Warning).Select(message => message with { Level = ErrorLevel.Error })));

  public bool AllowsWarnings => reporter.Options.Get(CommonOptionBag.AllowWarnings);

  /// <summary>The sources that the project file's patterns match. With any of them as its root, the program is the same.</summary>
  public string Covered() => Json.Of(json => json.List(loader.Covered, file => json.Text(Source.NameOf(file))));

  /// <summary>Every file that was read, or looked for.</summary>
  public string Files() => Json.Of(json => json.List(loader.Sources.Values, source => json.Text(source.Name)));

  public string Inputs() => Json.Of(json => loader.WriteInputs(json, reporter.Options));

  public string Includes() => Json.Of(json => json.List(program?.DefaultModuleDef.Includes ?? [], include =>
    json.Open().Text(include.IncludedFilename.LocalPath).Text(include.IncluderFilename.LocalPath).Number(include.Origin.line).Close()));

  public string SourceOf(string name) => Json.Of(loader.Sources.Values.First(source => source.Name == name).Write);

  public string Syntax(bool resolved) => Json.Of(json => {
    var export = new Export(json.Open(), resolved ? names : null);
    export.Write(loader.TreeOf(root));
    export.WriteTypes();
    json.Close();
  });

  /// <param name="only">Null, or the declarations to narrow the program to.</param>
  /// <param name="keepsModulesWhole">See `Narrowing`.</param>
  public void Resolve(string[] only, bool keepsModulesWhole) {
    var trees = loader.Sources.Keys.Select(loader.TreeOf).ToList();
    if (trees.Select(tree => Below(tree, MostLevels)).FirstOrDefault(deep => deep != null) is { } branch) {
      reporter.Error(MessageSource.Parser, "", branch.Source.Tokens[branch.First], "{0}",
        $"this is nested too deeply: dafcheck reads up to {MostLevels} levels of expressions and statements");
      return;
    }
    written = new Written(trees);
    names = new Names(written);
    var dropped = only == null ? [] : Narrowing.Apply(program, trees, only, keepsModulesWhole);
    var resolver = new Resolver(program);
    resolver.Resolve(default).GetAwaiter().GetResult();
    keys = new(() => new ModuleKeys(program, resolver.Dependencies, trees, dropped));
    declarations = reporter.HasErrors ? [] : program.RawModules().SelectMany(module => module.TopLevelDecls)
      .SelectMany(top => ((top as TopLevelDeclWithMembers)?.Members ?? []).Prepend<Declaration>(top))
      .Where(declaration => names.Of(declaration) is { } name && names[name] == declaration).ToList();
  }

  /// <summary>A part of the tree that lies this many levels down, or null.</summary>
  static Branch Below(Branch tree, int levels) {
    var found = levels == 0 ? tree : null;
    for (var index = 0; found == null && index < tree.Parts.Count; index++) {
      found = Below(tree.Parts[index], levels - 1);
    }
    return found;
  }

  /// <param name="chosen">Null for all that `dafny verify` would verify.</param>
  /// <param name="first">Those of them to begin with.</param>
  /// <param name="seconds">Z3's processor time for one batch. Here and for the resource limit, 0 leaves it to the options.</param>
  /// <param name="chosenOnly">See `Selection`.</param>
  /// <param name="isSettled">Is given each query, and says whether Z3 can be spared it.</param>
  /// <param name="take">Is given each batch, and says whether to go on.</param>
  /// <param name="isKnown">Null, or is given each proof of a module that has a key, and says whether its batches can be left out.</param>
  /// <param name="keep">Is given each such proof that was not, after the last of its batches.</param>
  /// <returns>The seconds spent waiting for Z3.</returns>
  public double Verify(string[] chosen, string[] first, uint resourceLimit, double seconds, int errorLimit, bool chosenOnly,
    Func<string, bool> isSettled, Func<string, bool> take, Func<string, bool> isKnown, Func<string, bool> keep) {
    program.Options.ErrorLimit = errorLimit;
    var verifier = new Verifier(program, resourceLimit, seconds, query => isSettled(Json.Of(json =>
      json.Open().Text(query.Hash).Number(query.ResourceLimit).Fraction(query.Seconds).Text(query.OwnLimits).Close())));
    if (isKnown != null) {
      bool Tell(Func<string, bool> listener, ICanVerify owner) =>
        keys.Value.Of(owner.ContainingModule) is { } key &&
        listener(Json.Of(json => json.Open().Text(NameOf(owner)).Text(key).Text(NameInModule(owner)).Close()));
      (verifier.IsKnown, verifier.Finished) = (owner => Tell(isKnown, owner), owner => Tell(keep, owner));
    }
    var early = first.ToHashSet();
    var owners = Verifiable(chosen).Distinct().OrderBy(owner => early.Count > 0 && !early.Contains(NameOf(owner)));
    foreach (var batch in verifier.Verify([.. owners], chosenOnly)) {
      var described = Json.Of(json => {
        json.Open().Text(NameOf(batch.Owner)).Text(batch.Outcome).Flag(batch.WellFormedness).Number(batch.Resources).Fraction(batch.Seconds);
        Export.Write(json, batch.Errors);
        json.Close();
      });
      if (!take(described)) {
        break;
      }
    }
    return verifier.Solving.TotalSeconds;
  }

  /// <summary>Each declaration that `Verify` would take, with the key of its module or null.</summary>
  public string Keys(string[] chosen) => Json.Of(json => json.List(Verifiable(chosen), owner =>
    json.Open().Text(NameOf(owner)).Text(keys.Value.Of(owner.ContainingModule)).Close()));

  /// <summary>The key of a declaration's module, with or without the proofs of that module's lemmas.</summary>
  public string KeyAround(string name, bool withProofs) {
    var module = ((names[name] as MemberDecl)?.EnclosingClass ?? (TopLevelDecl)names[name]).EnclosingModuleDefinition;
    return withProofs ? keys.Value.Of(module) : keys.Value.OfNewProofIn(module);
  }

  /// <summary>The key of the outermost module, which depends on every other.</summary>
  public string OutermostKey => keys.Value.Of(program.DefaultModuleDef);

  string NameOf(ICanVerify owner) => names.Of((Declaration)owner) ?? owner.FullDafnyName;

  /// <summary>Unlike `NameOf`, it tells a datatype's constructors apart, and does not depend on other modules.</summary>
  string NameInModule(ICanVerify owner) => $"{owner.GetType().Name} {NameOf(owner).Split('#')[0]} {((Declaration)owner).Name}";

  List<ICanVerify> Verifiable(string[] chosen) =>
    chosen?.Select(name => names[name])
      .SelectMany(declaration => ((declaration as DatatypeDecl)?.Ctors ?? []).Prepend(declaration))
      .OfType<ICanVerify>().Where(v => v.ShouldVerify).ToList() ??
    SymbolExtensions.GetSymbolDescendants(program.DefaultModule).OfType<ICanVerify>()
      .Where(v => !v.Origin.IsCopy && v.ShouldVerify && v.ContainingModule.ShouldVerify(program.Compilation) &&
                  v.ShouldVerify(program.Compilation))
      .OrderBy(v => v.Origin.Uri.ToString(), StringComparer.Ordinal).ThenBy(v => v.Origin.pos).ToList();
}
