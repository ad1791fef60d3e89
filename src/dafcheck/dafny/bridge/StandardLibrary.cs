using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Microsoft.Dafny;

namespace DafCheck;

/// <summary>
/// The part of Dafny's standard library that a program could refer to. Resolving all of it takes seconds,
/// and most programs import a few modules.
/// </summary>
static class StandardLibrary {
  /// <param name="Stub">An empty module of the same name, on as many lines.</param>
  record Module(string[] Name, HashSet<string> Words, string Text, string Stub);

  static readonly Dictionary<Uri, List<Module>> Known = new();

  /// <summary>
  /// The text of each of the library's files, with the modules emptied that nothing can name. To name a module,
  /// a program or a module that is kept must have each part of its name as a token somewhere.
  /// </summary>
  public static Dictionary<Uri, string> Excerpts(IReadOnlyList<DafnyFile> files, IEnumerable<Source> program) {
    var words = program.SelectMany(source => source.Tokens).Select(token => token.val).ToHashSet();
    var unnamed = files.SelectMany(ModulesOf).ToHashSet();
    while (unnamed.Where(module => module.Name.All(words.Contains)).ToList() is { Count: > 0 } named) {
      unnamed.ExceptWith(named);
      named.ForEach(module => words.UnionWith(module.Words));
    }
    return files.ToDictionary(file => file.Uri, file =>
      string.Concat(ModulesOf(file).Select(module => unnamed.Contains(module) ? module.Stub : module.Text)));
  }

  static List<Module> ModulesOf(DafnyFile file) {
    if (!Known.TryGetValue(file.Uri, out var modules)) {
      using var reader = file.GetContent().Reader;
      Known[file.Uri] = modules = [.. Split(new Source(file.Uri, reader.ReadToEnd().ReplaceLineEndings("\n")))];
    }
    return modules;
  }

  /// <summary>Dafny printed the text, so it is a row of modules, each of which ends at a `}` in the first column.</summary>
  static IEnumerable<Module> Split(Source source) {
    var (bytes, start, tokens) = (Encoding.UTF8.GetBytes(source.Text), 0, new List<string>());
    foreach (var token in source.Tokens) {
      tokens.Add(token.val);
      if (token is { val: "}", col: 1 }) {
        var (name, text) = (NameIn(tokens), Encoding.UTF8.GetString(bytes[start..(token.pos + 1)]));
        var lines = new string('\n', text.Count(character => character == '\n'));
        yield return new Module(name, [.. tokens], text, $"{lines}module {string.Join('.', name)} {{}}");
        (start, tokens) = (token.pos + 1, []);
      }
    }
  }

  static string[] NameIn(List<string> tokens) =>
    [.. tokens.SkipWhile(token => token != "Std").TakeWhile(token => token is not ("{" or "refines" or "replaces")).Where(token => token != ".")];
}
