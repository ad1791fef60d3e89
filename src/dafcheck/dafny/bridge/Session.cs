using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>One Dafny program, as Python sees it. Every method that returns a string returns JSON.</summary>
public class Session {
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

  public string Index() => Json.Of(json => json.List(declarations, declaration =>
    json.Open().Text(names.Of(declaration)).Text(declaration.GetType().Name).Text(loader.Sources[declaration.NameNode.StartToken.Uri].Name)
      .Number(written.Own(declaration).First).Close()));

  public string Describe(string name) => Json.Of(json => {
    var declaration = names[name];
    var member = declaration as MemberDecl;
    var top = member?.EnclosingClass ?? (TopLevelDecl)declaration;
    var module = top.EnclosingModuleDefinition;
    var tree = written.Of(declaration);
    var uses = new Uses(declaration, tree);
    var export = new Export(json, names) { Scope = module, Rewritten = uses.Rewritten };
    json.Open().Text(member?.WhatKind ?? top.WhatKind).Text(module.FullDafnyName).Text(member == null ? null : names.Of(top))
      .Flag(member?.IsStatic ?? true).Flag(module.ModuleKind != ModuleKindEnum.Concrete || module.IsFacade)
      .Flag(declaration.Origin.IsInherited(module)).Flag(program.Compilation.AlreadyVerifiedRoots.Contains(declaration.StartToken.Uri))
      .Text(names.Of(Written.Refined(declaration))).Text(names.Of(member?.OverriddenMember))
      .Text((declaration as IHasDocstring)?.GetDocstring(program.Options) ?? "")
      .Number(tree.Source.IndexAt(declaration.NameNode.StartToken.pos))
      .List(Enclosing(member == null ? null : top, module), attribute => json.Text(attribute));
    json.List(uses.Found.Select(use => (Name: names.Of(use.Used), use.At)).Where(use => use.Name != null).Distinct(), use => {
      var source = loader.Sources[use.At.Uri];
      json.Open().Text(use.Name).Text(source.Name).Number(source.IndexAt(use.At.pos)).Close();
    });
    export.Write(tree);
    export.WriteTypes();
    json.Close();
  });

  /// <summary>The attributes of the type and the modules around a declaration, as `name` or `name false`.</summary>
  static IEnumerable<string> Enclosing(TopLevelDecl type, ModuleDefinition module) {
    var attributes = type?.Attributes.AsEnumerable() ?? [];
    for (; module != null; module = module.EnclosingModule) {
      attributes = attributes.Concat(module.Attributes.AsEnumerable());
    }
    return attributes.Select(a => a.Args is [var value] && LiteralExpr.IsFalse(value.Resolved ?? value) ? $"{a.Name} false" : a.Name);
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
