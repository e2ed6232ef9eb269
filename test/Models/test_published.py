"""The large models, with their published weights."""

import disc_ral
import native
import torch
import transformers

DYNAMIC = torch.export.Dim.DYNAMIC


@torch.no_grad()
def test_resnet_50(assert_close, tmp_path):
    kind = transformers.AutoModelForImageClassification
    model = kind.from_pretrained("microsoft/resnet-50")
    example = (torch.randn(2, 3, 224, 224),)
    program = disc_ral.from_torch(model, example, dynamic_shapes=({0: DYNAMIC},))
    for batch in (1, 3):
        images = torch.randn(batch, 3, 224, 224)
        expected = model(images).logits
        assert_close(program(images.numpy()), expected)
    assert_close(native.classify(program, images.numpy(), tmp_path), expected)


@torch.no_grad()
def test_smollm2(assert_close, tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32, use_cache=False
    )
    program = disc_ral.from_torch(
        model,
        (torch.randint(49152, (2, 9)),),
        dynamic_shapes=({0: DYNAMIC, 1: DYNAMIC},),
        flags=[f"--reproducers-dir={tmp_path / 'each'}"],
    )
    for shape in ((1, 1), (2, 37), (1, 128)):
        ids = torch.randint(49152, shape)
        assert_close(program(ids.numpy()), model(ids).logits)
    native.compile_each_alone(tmp_path / "each", tmp_path)
