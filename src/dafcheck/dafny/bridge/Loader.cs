using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Dafny;
using Microsoft.Extensions.Logging.Abstractions;

namespace DafCheck;

/// <summary>Dafny's parser, keeping the text of every file that it reads.</summary>
class Loader(Disk files) : ProgramParser(NullLogger<ProgramParser>.Instance, files) {
  readonly Disk files = files;
  List<DafnyFile> roots = [];
  readonly HashSet<DafnyFile> ofOtherProjects = [];
  public readonly Dictionary<Uri, Source> Sources = new();
  public List<Uri> Covered { get; private set; } = [];
  Dictionary<Uri, string> excerpts = [];
  readonly Dictionary<Uri, Lazy<Branch>> trees = new();

  public Branch TreeOf(Uri file) => trees[file].Value;

  /// <returns>Null where a file could not be opened, which has then been reported.</returns>
  public Program Load(Uri root, ErrorReporter reporter) {
    var options = reporter.Options;
    var project = options.DafnyProject;
    project.Errors.CopyDiagnostics(reporter);
    // Dafny's own check of a root file goes by its extension, but text from memory need not have one.
    roots = [DafnyFile.HandleDafnyFile(files, reporter, options, root, Token.Cli, false)];
    void Add(Uri uri, bool library) => roots.AddRange(
      DafnyFile.CreateAndValidate(files, reporter, options, uri, Token.Cli, library).ToBlockingEnumerable());

    if (!project.ImplicitFromCli) {
      Covered = [.. project.GetRootSourceUris(files)];
      Covered.ForEach(uri => Add(uri, false));
    }
    if (options.Get(CommonOptionBag.UseStandardLibraries)) {
      Add(DafnyMain.StandardLibrariesDooUriTarget["notarget"], true);
      Add(DafnyMain.StandardLibrariesDooUri, true);
    }
    var libraries = options.GetOrOptionDefault(CommonOptionBag.Libraries).Select(library => library.FullName).ToList();
    foreach (var folder in libraries.SelectMany(names => names.Split(',', StringSplitOptions.TrimEntries)).Where(Directory.Exists)) {
      files.Searches.Add((folder, []));
    }
    foreach (var library in CommonOptionBag.SplitOptionValueIntoFiles(libraries).Select(path => new Uri(path))) {
      if (Disk.IsProject(library)) {
        AddProject(library, reporter);
      } else {
        Add(library, true);
      }
    }
    roots = roots.Where(file => file != null).DistinctBy(file => file.Uri).ToList();
    if (reporter.HasErrors) {
      return null;
    }
    if (roots.FindAll(file => !file.Uri.IsFile) is { Count: > 0 } standard) {
      // A first pass finds the files that are included, since they too may import from the standard library.
      ParseFiles(root.ToString(), [.. roots.Except(standard)], new BatchErrorReporter(options), default).Wait();
      excerpts = StandardLibrary.Excerpts(standard, Sources.Values);
    }
    var program = ParseFiles(root.ToString(), roots, reporter, default).Result.Program;
    TreatSourceLibrariesAsIncluded(program);
    return program;
  }

  /// <summary>Nothing shows that a `.dfy` library was ever verified, and it can be edited like any other source.</summary>
  void TreatSourceLibrariesAsIncluded(Program program) {
    // Dafny works out once which files `dafny verify` checks, and that must still leave the libraries out.
    new NameSegment(Token.Cli, "", null).ShouldVerify(program.Compilation);
    program.Compilation.AlreadyVerifiedRoots.ExceptWith(
      roots.Where(file => file.Uri.IsFile && file.Extension == DafnyFile.DafnyFileExtension).Select(file => file.Uri));
  }

  /// <summary>Dafny would verify a library's project and write a .doo into it. Here its sources join the program, and are verified there.</summary>
  void AddProject(Uri project, ErrorReporter reporter) {
    var options = new DafnyOptions(reporter.Options);
    options.Set(DafnyFile.DoNotVerifyDependencies, true);
    foreach (var file in DafnyFile.CreateAndValidate(files, reporter, options, project, Token.Cli, true).ToBlockingEnumerable()) {
      var source = DafnyFile.HandleDafnyFile(files, reporter, file.FileOptions, file.Uri, Token.Cli, false);
      roots.Add(source);
      ofOtherProjects.Add(source);
    }
  }

  /// <summary>Each file with its origin, each folder that was searched, and the options in force.</summary>
  public void WriteInputs(Json json, DafnyOptions options) {
    if (options.DafnyProject is { ImplicitFromCli: false } project) {
      // Dafny keeps no list of a project file's bases, so it is watched as it opens them again.
      DafnyProject.Open(files, project.Uri, Token.Cli).Wait();
    }
    var origins = Sources.Values.ToDictionary(source => source.Name, _ => "included");
    foreach (var file in roots) {
      var isLibrary = file.ShouldNotVerify || ofOtherProjects.Contains(file);
      origins[Source.NameOf(file.Uri)] = !file.Uri.IsFile ? "standard-library" : isLibrary ? "library" : "own";
    }
    foreach (var path in files.ProjectFiles.Append(options.DafnyPrelude).Where(path => path != null)) {
      origins.TryAdd(Path.GetFullPath(path), "options");
    }
    json.Open().List(origins, file => json.Open().Text(file.Key).Text(file.Value).Close());
    json.List(files.Searches, search => json.Open().Text(search.Folder).List(search.Skipped, folder => json.Text(folder)).Close());
    json.List(options.Options.OptionArguments, option =>
      json.Open().Text(option.Key.Name).List(Spelled(option.Value), value => json.Text(value)).Close()).Close();
  }

  public static IEnumerable<string> Spelled(object value) => value switch {
    null => [],
    bool flag => [flag ? "true" : "false"],
    FileSystemInfo file => [file.FullName],
    IEnumerable values and not string => values.Cast<object>().SelectMany(Spelled),
    _ => [value.ToString()],
  };

  protected override DfyParseFileResult ParseFile(DafnyOptions options, FileSnapshot snapshot, Uri uri,
    CancellationToken cancellation) {
    using var reader = snapshot.Reader;
    var written = excerpts.GetValueOrDefault(uri) ?? reader.ReadToEnd().Replace("\r\n", "\n").Replace('\r', '\n');
    Sources[uri] = new Source(uri, written);
    var tooDeep = uri.IsFile ? Sources[uri].TooDeep() : null;
    var parsed = base.ParseFile(options, snapshot with { Reader = new StringReader(tooDeep == null ? written : "") }, uri, cancellation);
    if (tooDeep != null) {
      parsed.ErrorReporter.Error(MessageSource.Parser, "", tooDeep, "{0}",
        $"this is nested too deeply: dafcheck reads up to {Source.MostBrackets} open brackets");
    }
    trees[uri] = new(() => new Tree(Sources[uri]).Of(parsed.Module));
    return parsed;
  }
}
