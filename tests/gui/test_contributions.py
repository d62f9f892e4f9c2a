import subprocess
import sys


def test_napari_finds_the_plugin_without_loading_anything_heavy():
    script = """
import sys, npe2
manifest = npe2.PluginManifest.from_distribution("napari-gsth")
import napari_gsth.gui.contributions
print([widget.display_name for widget in manifest.contributions.widgets])
print([name for name in ("numpy", "pandas", "napari", "qtpy") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["['Analysis', 'Batch', 'Compare']", "[]"]


def test_every_command_of_the_manifest_can_be_imported(_display):
    from npe2 import PluginManifest

    manifest = PluginManifest.from_distribution("napari-gsth")
    manifest.validate_imports()
    assert "Framework :: napari" in manifest.package_metadata.classifier
