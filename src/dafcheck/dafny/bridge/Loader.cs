using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Dafny;
using Microsoft.Extensions.Logging.Abstractions;

namespace DafCheck;

/// <summary>Dafny's parser, keeping the text of every file that it reads.</summary>
class Loader(IFileSystem files) : ProgramParser(NullLogger<ProgramParser>.Instance, files) {
  readonly IFileSystem files = files;
  public readonly Dictionary<Uri, Source> Sources = new();
  readonly Dictionary<Uri, Lazy<Branch>> trees = new();

  public Branch TreeOf(Uri file) => trees[file].Value;

  /// <returns>Null where a file could not be opened, which has then been reported.</returns>
  public Program Load(Uri root, ErrorReporter reporter) {
    var options = reporter.Options;
    var project = options.DafnyProject;
    project.Errors.CopyDiagnostics(reporter);
    // Dafny's own check of a root file goes by its extension, but text from memory need not have one.
    List<DafnyFile> roots = [DafnyFile.HandleDafnyFile(files, reporter, options, root, Token.Cli, false)];
    void Add(Uri uri, bool library) => roots.AddRange(
      DafnyFile.CreateAndValidate(files, reporter, options, uri, Token.Cli, library).ToBlockingEnumerable());

    if (!project.ImplicitFromCli) {
      project.GetRootSourceUris(files).ToList().ForEach(uri => Add(uri, false));
    }
    if (options.Get(CommonOptionBag.UseStandardLibraries)) {
      Add(DafnyMain.StandardLibrariesDooUriTarget["notarget"], true);
      Add(DafnyMain.StandardLibrariesDooUri, true);
    }
    var libraries = options.GetOrOptionDefault(CommonOptionBag.Libraries).Select(library => library.FullName);
    foreach (var library in CommonOptionBag.SplitOptionValueIntoFiles(libraries)) {
      Add(new Uri(library), true);
    }
    return reporter.HasErrors ? null
      : ParseFiles(root.ToString(), roots.DistinctBy(file => file.Uri).ToList(), reporter, default).Result.Program;
  }

  protected override DfyParseFileResult ParseFile(DafnyOptions options, FileSnapshot snapshot, Uri uri,
    CancellationToken cancellation) {
    using var reader = snapshot.Reader;
    var written = reader.ReadToEnd().Replace("\r\n", "\n").Replace('\r', '\n');
    Sources[uri] = new Source(uri, written);
    var parsed = base.ParseFile(options, snapshot with { Reader = new StringReader(written) }, uri, cancellation);
    trees[uri] = new(() => new Tree(Sources[uri]).Of(parsed.Module));
    return parsed;
  }
}
