using System;
using System.Collections.Generic;
using Microsoft.Dafny;
using Microsoft.Dafny.Compilers;

namespace DafCheck;

/// <summary>What Dafny's compiler says of a resolved program.</summary>
public partial class Session {
  /// <summary>The errors of translating it to C#. The translation is thrown away, and the session is of no further use.</summary>
  public string Compile() => Json.Of(json => {
    var backend = program.Options.Backend = new CsharpBackend(program.Options);
    try {
      backend.OnPreCompile(reporter, new List<string>().AsReadOnly());
      SinglePassCodeGenerator.HasMain(program, out _);
      backend.Compile(program, "program", new ConcreteSyntaxTree());
    } catch (UnsupportedFeatureException error) {
      reporter.Error(MessageSource.Compiler, "", error.Token, "{0}", error.Message);
    } catch (Exception error) {
      reporter.Error(MessageSource.Compiler, "", Token.NoToken, "{0}", $"its compiler fails with {error.GetType().Name}");
    }
    Export.Write(json, reporter.AllMessages);
  });
}
