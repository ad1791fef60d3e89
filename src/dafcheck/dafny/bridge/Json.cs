using System;
using System.Buffers;
using System.Collections.Generic;
using System.Text;
using System.Text.Json;

namespace DafCheck;

/// <summary>What crosses to Python: nested arrays, in the order of the fields of its dataclasses.</summary>
class Json {
  readonly ArrayBufferWriter<byte> buffer = new();
  readonly Utf8JsonWriter writer;

  Json() => writer = new(buffer, new JsonWriterOptions { SkipValidation = true, MaxDepth = int.MaxValue });

  public static string Of(Action<Json> write) {
    var json = new Json();
    write(json);
    json.writer.Flush();
    return Encoding.UTF8.GetString(json.buffer.WrittenSpan);
  }

  public Json Open() { writer.WriteStartArray(); return this; }
  public Json Close() { writer.WriteEndArray(); return this; }
  public Json Text(string value) { writer.WriteStringValue(value); return this; }
  public Json Number(long value) { writer.WriteNumberValue(value); return this; }
  public Json Fraction(double value) { writer.WriteNumberValue(value); return this; }
  public Json Flag(bool value) { writer.WriteBooleanValue(value); return this; }

  public Json List<T>(IEnumerable<T> items, Action<T> write) {
    Open();
    foreach (var item in items) {
      write(item);
    }
    return Close();
  }
}
