using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Dafny;
using Microsoft.Extensions.FileSystemGlobbing.Abstractions;

namespace DafCheck;

/// <summary>Dafny's file system, noting which project files it opens and where it searches for sources.</summary>
class Disk(IFileSystem files) : IFileSystem {
  public readonly SortedSet<string> ProjectFiles = new(StringComparer.Ordinal);
  /// <summary>Each folder that was searched, and the folders under it that no pattern led into.</summary>
  public readonly List<(string Folder, HashSet<string> Skipped)> Searches = [];

  public bool Exists(Uri path) => files.Exists(path);

  public FileSnapshot ReadFile(Uri uri) {
    if (!IsProject(uri)) {
      return files.ReadFile(uri);
    }
    // Dafny's command line takes the first project file from disk, so all are taken from there.
    ProjectFiles.Add(uri.LocalPath);
    return OnDiskFileSystem.Instance.ReadFile(uri);
  }

  public static bool IsProject(Uri uri) => uri.LocalPath.EndsWith(DafnyProject.Extension, StringComparison.OrdinalIgnoreCase);

  public DirectoryInfoBase GetDirectoryInfoBase(string root) {
    Searches.Add((root, []));
    return new Folder(files.GetDirectoryInfoBase(root), Searches[^1].Skipped);
  }

  class Folder(DirectoryInfoBase folder, HashSet<string> skipped) : DirectoryInfoBase {
    public override string Name => folder.Name;
    public override string FullName => folder.FullName;
    public override DirectoryInfoBase ParentDirectory => folder.ParentDirectory;
    public override DirectoryInfoBase GetDirectory(string path) => folder.GetDirectory(path);
    public override FileInfoBase GetFile(string path) => folder.GetFile(path);

    public override IEnumerable<FileSystemInfoBase> EnumerateFileSystemInfos() {
      var entries = folder.EnumerateFileSystemInfos().ToList();
      skipped.Remove(FullName);
      skipped.UnionWith(entries.OfType<DirectoryInfoBase>().Select(inner => inner.FullName));
      return entries.Select(entry => entry is DirectoryInfoBase inner ? new Folder(inner, skipped) : entry);
    }
  }
}
