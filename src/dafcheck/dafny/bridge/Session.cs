using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>One Dafny program, as Python sees it. Every method that returns a string returns JSON.</summary>
public partial class Session {
  readonly Loader loader;
  readonly BatchErrorReporter reporter;
  readonly Program program;
  readonly Uri root;
  Written written;
  Names names;
  List<Declaration> declarations;

  static Uri UriOf(string path) => new UriBuilder { Scheme = "file", Host = "", Path = path.Replace("%", "%25") }.Uri;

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

  public string Errors() => Json.Of(json => Export.Write(json, reporter.AllMessages));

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

  public void Resolve() {
    written = new Written(loader.Sources.Keys.Select(loader.TreeOf));
    names = new Names(written);
    new ProgramResolver(program).Resolve(default).GetAwaiter().GetResult();
    declarations = reporter.HasErrors ? [] : program.RawModules().SelectMany(module => module.TopLevelDecls)
      .SelectMany(top => ((top as TopLevelDeclWithMembers)?.Members ?? []).Prepend<Declaration>(top))
      .Where(declaration => names.Of(declaration) is { } name && names[name] == declaration).ToList();
  }

  /// <param name="chosen">Null for all that `dafny verify` would verify.</param>
  /// <param name="seconds">Z3's processor time for one batch. Here and for the resource limit, 0 leaves it to the options.</param>
  public string Verify(string[] chosen, uint resourceLimit, double seconds, int errorLimit, bool stopAtFailure) => Json.Of(json => {
    program.Options.ErrorLimit = errorLimit;
    var verifier = new Verifier(program, resourceLimit, seconds);
    json.Open().Open();
    foreach (var batch in verifier.Verify(Verifiable(chosen))) {
      json.Open().Text(names.Of((Declaration)batch.Owner) ?? batch.Owner.FullDafnyName).Text(batch.Outcome)
        .Flag(batch.WellFormedness).Number(batch.Resources);
      Export.Write(json, batch.Errors);
      json.Close();
      if (stopAtFailure && batch.Outcome != "Valid") {
        break;
      }
    }
    Export.Write(json.Close(), reporter.AllMessages);
    json.Number((long)verifier.Solving.TotalMicroseconds).Close();
  });

  List<ICanVerify> Verifiable(string[] chosen) =>
    chosen?.Select(name => names[name])
      .SelectMany(declaration => ((declaration as DatatypeDecl)?.Ctors ?? []).Prepend(declaration))
      .OfType<ICanVerify>().Where(v => v.ShouldVerify).ToList() ??
    SymbolExtensions.GetSymbolDescendants(program.DefaultModule).OfType<ICanVerify>()
      .Where(v => !v.Origin.IsCopy && v.ShouldVerify && v.ContainingModule.ShouldVerify(program.Compilation) &&
                  v.ShouldVerify(program.Compilation))
      .OrderBy(v => v.Origin.Uri.ToString(), StringComparer.Ordinal).ThenBy(v => v.Origin.pos).ToList();
}
