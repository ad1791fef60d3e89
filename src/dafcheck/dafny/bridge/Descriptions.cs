using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>What a session says about the declarations of a resolved program.</summary>
public partial class Session {
  Relatives relatives;

  public string Index() => Json.Of(json => json.List(declarations, declaration =>
    json.Open().Text(names.Of(declaration)).Text(declaration.GetType().Name).Text(loader.Sources[declaration.NameNode.StartToken.Uri].Name)
      .Number(written.Own(declaration).First).Close()));

  public string Describe(string name) => Json.Of(json => {
    var declaration = names[name];
    var member = declaration as MemberDecl;
    var top = member?.EnclosingClass ?? (TopLevelDecl)declaration;
    var module = top.EnclosingModuleDefinition;
    var tree = written.Of(declaration);
    relatives ??= new Relatives(program, declarations, written);
    var uses = new Uses(declaration, tree, relatives);
    var export = new Export(json, names) { Scope = module, Rewritten = uses.Rewritten };
    json.Open().Text(member?.WhatKind ?? top.WhatKind).Text(module.FullDafnyName).Text(member == null ? null : names.Of(top))
      .Flag(member?.IsStatic ?? true).Flag(module.ModuleKind != ModuleKindEnum.Concrete || module.IsFacade)
      .Flag(declaration.Origin.IsInherited(module)).Flag(program.Compilation.AlreadyVerifiedRoots.Contains(declaration.StartToken.Uri))
      .Text(names.Of(Written.Refined(declaration))).Text(names.Of(member?.OverriddenMember))
      .Text((declaration as IHasDocstring)?.GetDocstring(program.Options) ?? "")
      .Number(tree.Source.IndexAt(declaration.NameNode.StartToken.pos)).Text(names.Of(relatives.Imported(declaration)));
    WriteNames(json, relatives.Overriding[declaration]);
    WriteNames(json, relatives.Refining[declaration]);
    WriteNames(json, uses.Implied);
    var typeArguments = uses.TypeArguments.Select(pair => (Generic: names.Of(pair.Generic), Argument: names.Of(pair.Argument)));
    json.List(typeArguments.Where(pair => pair.Argument != null).Distinct(), pair => json.Open().Text(pair.Generic).Text(pair.Argument).Close())
      .List(Enclosing(member == null ? null : top, module), attribute => json.Text(attribute));
    json.List(uses.Found.Select(use => (Name: names.Of(use.Used), use.At)).Where(use => use.Name != null).Distinct(), use => {
      var source = loader.Sources[use.At.Uri];
      json.Open().Text(use.Name).Text(source.Name).Number(source.IndexAt(use.At.pos)).Close();
    });
    export.Write(tree);
    export.WriteTypes();
    json.Close();
  });

  void WriteNames(Json json, IEnumerable<Declaration> named) =>
    json.List(named.Select(names.Of).Where(name => name != null).Distinct(), name => json.Text(name));

  /// <summary>The attributes of the type and the modules around a declaration, as `name` or `name false`.</summary>
  static IEnumerable<string> Enclosing(TopLevelDecl type, ModuleDefinition module) {
    var attributes = type?.Attributes.AsEnumerable() ?? [];
    for (; module != null; module = module.EnclosingModule) {
      attributes = attributes.Concat(module.Attributes.AsEnumerable());
    }
    return attributes.Select(a => a.Args is [var value] && LiteralExpr.IsFalse(value.Resolved ?? value) ? $"{a.Name} false" : a.Name);
  }
}
