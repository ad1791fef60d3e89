using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Threading.Tasks;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>Dafny's options, made by Dafny's own command line from what `dafny verify` would be given.</summary>
static class Settings {
  static readonly Dictionary<string, DafnyOptions> Known = new();
  static readonly StringWriter Said = new();
  static DafnyOptions received;

  static Settings() {
    // This is empty in a hosted runtime, and the command line's static constructor indexes it.
    typeof(Environment).GetField("s_commandLineArgs", BindingFlags.NonPublic | BindingFlags.Static)
      .SetValue(null, new[] { "dafny" });
    var command = VerifyCommand.Create();
    command.Name = "options";
    DafnyNewCli.SetHandlerUsingDafnyOptionsContinuation(command, (options, _) => {
      received = options;
      return Task.FromResult(0);
    });
    DafnyNewCli.RootCommand.AddCommand(command);
  }

  /// <param name="project">A project file, or null. It may change between calls, so it is read each time.</param>
  public static DafnyOptions For(string project, string[] flags) {
    Said.GetStringBuilder().Clear();
    if (project != null) {
      return Read([project, .. flags]);
    }
    var key = string.Join('\0', flags);
    if (!Known.TryGetValue(key, out var options)) {
      Known[key] = options = Read(flags);
    }
    return new DafnyOptions(options);
  }

  static DafnyOptions Read(string[] arguments) {
    received = null;
    DafnyBackwardsCompatibleCli.MainWithWriters(Said, Said, TextReader.Null, ["options", .. arguments]).Wait();
    var options = received ?? throw new BadOptions(Said.ToString().Trim());
    options.DafnyProject ??= new DafnyProject(null, new Uri("file:///"), null, new HashSet<string>(),
      new HashSet<string>(), new Dictionary<string, object>()) { ImplicitFromCli = true };
    // A project file is part of what is being checked, so it runs no code and writes no file.
    options.ProverOptions.RemoveAll(option => option.StartsWith("PROVER_PATH="));
    options.ProverLogFilePath = options.PrintFile = options.DafnyPrintFile = options.DafnyPrintResolvedFile = null;
    options.AdditionalPluginArguments.Clear();
    options.SetZ3Options(Host.SolverVersion);
    return options;
  }
}

class BadOptions(string message) : Exception(message);
