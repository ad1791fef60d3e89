from workspace import space  # noqa: F401
