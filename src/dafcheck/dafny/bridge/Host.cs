using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace DafCheck;

/// <summary>Where Dafny and Z3 are. This names none of Dafny's types, since it runs before they can be found.</summary>
public static class Host {
  internal static string SolverPath;
  internal static Version SolverVersion;
  static long allocatedWhenCollected;

  public static void Start(string libraries, string solverPath, string solverVersion) {
    FixHashSeed();
    (SolverPath, SolverVersion) = (solverPath, Version.Parse(solverVersion));
    // An assembly's name has no letter case. Dafny takes the one for its standard library from an address, in lower case.
    var assemblies = Directory.GetFiles(libraries, "*.dll").ToDictionary(Path.GetFileNameWithoutExtension, StringComparer.OrdinalIgnoreCase);
    AssemblyLoadContext.Default.Resolving += (context, name) =>
      assemblies.TryGetValue(name.Name, out var path) ? context.LoadFromAssemblyPath(path) : null;
  }

  /// <summary>
  /// Pythonnet loads every type of each new assembly, in case Python should import it. Dafny and its
  /// libraries have many thousands, and Python imports none of them.
  /// </summary>
  public static void StopIndexingAssemblies() => AppDomain.CurrentDomain.GetAssemblies()
    .Select(assembly => assembly.GetType("Python.Runtime.AssemblyManager")).FirstOrDefault(type => type != null)
    ?.GetMethod("Shutdown", BindingFlags.NonPublic | BindingFlags.Static)?.Invoke(null, null);

  /// <summary>Collects the young objects, if this many bytes have been allocated since it last did.</summary>
  public static void CollectAfter(long bytes) {
    if (GC.GetTotalAllocatedBytes() is var allocated && allocated - allocatedWhenCollected >= bytes) {
      allocatedWhenCollected = allocated;
      GC.Collect(0);
    }
  }

  /// <summary>Collects all garbage, and returns its memory to the system.</summary>
  public static void CollectAll() {
    GC.Collect();
    GC.WaitForPendingFinalizers();
    GC.Collect(GC.MaxGeneration, GCCollectionMode.Aggressive, blocking: true, compacting: true);
  }

  /// <summary>
  /// Boogie orders a query's axioms by their hashes, and .NET seeds the hash of a large integer anew in each
  /// process. With one seed for all, every worker sends Z3 the same query and gets the same answer.
  /// </summary>
  static void FixHashSeed() {
    try {
      HashCode.Combine(0);  // The class chooses its seed when it is first used.
      HashSeed(default) = 0;
    } catch (MissingFieldException) {
      // Under a .NET that keeps it elsewhere, such queries are only found in the cache less often.
    }
  }

  [UnsafeAccessor(UnsafeAccessorKind.StaticField, Name = "s_seed")]
  static extern ref uint HashSeed(HashCode owner);
}
