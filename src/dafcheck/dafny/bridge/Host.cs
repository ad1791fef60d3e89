using System;
using System.IO;
using System.Linq;
using System.Runtime.Loader;

namespace DafCheck;

/// <summary>Where Dafny and Z3 are. This names none of Dafny's types, since it runs before they can be found.</summary>
public static class Host {
  internal static string SolverPath;
  internal static Version SolverVersion;

  public static void Start(string libraries, string solverPath, string solverVersion) {
    (SolverPath, SolverVersion) = (solverPath, Version.Parse(solverVersion));
    // An assembly's name has no letter case. Dafny takes the one for its standard library from an address, in lower case.
    var assemblies = Directory.GetFiles(libraries, "*.dll").ToDictionary(Path.GetFileNameWithoutExtension, StringComparer.OrdinalIgnoreCase);
    AssemblyLoadContext.Default.Resolving += (context, name) =>
      assemblies.TryGetValue(name.Name, out var path) ? context.LoadFromAssemblyPath(path) : null;
  }
}
