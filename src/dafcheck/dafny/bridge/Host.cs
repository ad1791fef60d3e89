using System;
using System.IO;
using System.Runtime.Loader;

namespace DafCheck;

/// <summary>Where Dafny and Z3 are. This names none of Dafny's types, since it runs before they can be found.</summary>
public static class Host {
  internal static string SolverPath;
  internal static Version SolverVersion;

  public static void Start(string libraries, string solverPath, string solverVersion) {
    (SolverPath, SolverVersion) = (solverPath, Version.Parse(solverVersion));
    AssemblyLoadContext.Default.Resolving += (context, name) =>
      Path.Join(libraries, name.Name + ".dll") is var path && File.Exists(path) ? context.LoadFromAssemblyPath(path) : null;
  }
}
