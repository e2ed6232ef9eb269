"""Small models of several families, with random weights."""

import disc_ral
import native
import numpy as np
import pytest
import stand_in
import torch
import transformers
from torch import nn

DYNAMIC = torch.export.Dim.DYNAMIC
TEXT = {
    "hidden_size": 48,
    "intermediate_size": 80,
    "num_attention_heads": 6,
    "num_hidden_layers": 2,
    "vocab_size": 101,
}


@pytest.fixture(autouse=True)
def no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def build(config, kind):
    model = kind.from_config(config).eval()
    # As they are made, the layers would barely move the output.
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.ndim == 1:
            is_scale = name.endswith(("weight", "running_var"))
            tensor.uniform_(*((0.5, 1.5) if is_scale else (-0.2, 0.2)))
        elif tensor.is_floating_point():
            tensor.normal_(0, tensor[0].numel() ** -0.5)
    return model


IMAGE_MODELS = {
    "resnet": transformers.ResNetConfig(
        embedding_size=16, hidden_sizes=[256, 256], depths=[1, 2], num_labels=10
    ),
    "convnext": transformers.ConvNextConfig(
        num_stages=2, hidden_sizes=[16, 40], depths=[1, 1], layer_scale_init_value=1.0
    ),
    "vit": transformers.ViTConfig(image_size=32, patch_size=8, **TEXT),
}


@pytest.mark.parametrize("name", IMAGE_MODELS)
def test_image_model_takes_any_batch(name, assert_close, tmp_path):
    model = build(IMAGE_MODELS[name], transformers.AutoModelForImageClassification)
    example = (torch.randn(2, 3, 32, 32),)
    program = disc_ral.from_torch(model, example, dynamic_shapes=({0: DYNAMIC},))
    for batch in (1, 5):
        images = torch.randn(batch, 3, 32, 32)
        assert_close(program(images.numpy()), model(images).logits)
    images = images[:2]
    assert_close(
        stand_in.replay_again(program, tmp_path, images)[0], model(images).logits
    )


def test_cnn_with_onednn_and_from_cpp(assert_close, tmp_path):
    model = build(IMAGE_MODELS["resnet"], transformers.AutoModelForImageClassification)
    images = torch.randn(3, 3, 40, 40)
    shapes = ({0: DYNAMIC, 2: DYNAMIC, 3: DYNAMIC},)
    program = disc_ral.from_torch(model, (images,), dynamic_shapes=shapes)
    images = torch.randn(2, 3, 57, 57)
    expected = model(images).logits
    assert_close(native.classify(program, images.numpy(), tmp_path), expected)
    with_onednn = program.recompile(flags=["--vendor-libraries=onednn"])
    assert "ral_onednn_conv" in with_onednn.code("llvm")
    assert_close(with_onednn(images.numpy()), expected)


DECODERS = {
    "llama": transformers.LlamaConfig(num_key_value_heads=2, use_cache=False, **TEXT),
    "gpt2": transformers.GPT2Config(use_cache=False, **TEXT),
}


@pytest.mark.parametrize("name", DECODERS)
def test_decoder_takes_any_batch_and_length(name, assert_close, tmp_path):
    model = build(DECODERS[name], transformers.AutoModelForCausalLM)
    program = disc_ral.from_torch(
        model,
        (torch.randint(101, (2, 9)),),
        dynamic_shapes=({0: DYNAMIC, 1: DYNAMIC},),
        flags=[f"--reproducers-dir={tmp_path / 'each'}"],
    )
    for shape in ((1, 1), (3, 37), (1, 130)):
        ids = torch.randint(101, shape)
        assert_close(program(ids.numpy()), model(ids).logits)
    with pytest.raises(disc_ral.ExecutionError, match="index"):
        program(np.array([[1, 101]]))
    if name == "llama":
        native.compile_each_alone(tmp_path / "each", tmp_path)
    ids = torch.randint(101, (2, 37))
    assert_close(stand_in.replay_again(program, tmp_path, ids)[0], model(ids).logits)


def test_encoder_takes_one_token_and_its_mask(assert_close):
    config = transformers.BertConfig(**TEXT | {"num_hidden_layers": 1})
    model = build(config, transformers.AutoModel)
    example = torch.randint(101, (2, 9)), torch.ones(2, 9, dtype=torch.int64)
    shapes = ({0: DYNAMIC, 1: DYNAMIC},) * 2
    program = disc_ral.from_torch(model, example, dynamic_shapes=shapes)
    inputs = torch.tensor([[7]]), torch.tensor([[1]])
    assert_close(program(*inputs)[0], model(*inputs)[0])


def test_keywords_options_and_several_results(assert_close, tmp_path):
    class Model(nn.Module):
        def forward(self, x, y, scale):
            return {"sum": x + y * scale, "none": None, "order": x.cumsum(0).argmax(1)}

    x, y = torch.randn(4, 5), torch.randn(5)
    program = disc_ral.from_torch(Model(), (x,), {"y": y, "scale": 3.0})
    total, order = program(x.numpy(), y.numpy())
    assert_close(total, x + y * 3)
    assert order.tolist() == x.cumsum(0).argmax(1).tolist()
    assert_close(stand_in.run_again(program, tmp_path, x, y), x + y * 3)


def test_layers_that_the_importer_would_refuse(assert_close, tmp_path):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = nn.GroupNorm(2, 8)
            self.up = nn.ConvTranspose2d(8, 4, 4, stride=2, padding=1)
            self.register_buffer("order", torch.tensor([2, 0, 3]))
            nn.init.normal_(self.norm.weight)
            nn.init.normal_(self.norm.bias)

        def forward(self, x):
            return self.up(self.norm(x))[:, self.order], x.relu().reciprocal()

    model = Model()
    example = (torch.randn(2, 8, 5, 5),)
    program = disc_ral.from_torch(model, example, dynamic_shapes=({0: DYNAMIC},))
    x = torch.randn(3, 8, 5, 5)
    images, reciprocals = program(x.numpy())
    assert_close(images, model(x)[0])
    np.testing.assert_allclose(reciprocals, model(x)[1], rtol=1e-6)
    assert_close(stand_in.run_again(program, tmp_path, x), model(x)[0])


def test_op_that_cannot_be_imported_is_named():
    class Model(nn.Module):
        def forward(self, x):
            return x.as_strided((x.shape[0], 2), (3, 1)) + 1

    with pytest.raises(disc_ral.CompileError, match="as_strided.* is not supp") as e:
        disc_ral.from_torch(
            Model(), (torch.ones(4, 3),), dynamic_shapes=({0: DYNAMIC},)
        )
    assert e.value.diagnostics[0].file == __file__


def test_unsupported_op_is_named():
    class Model(nn.Module):
        def forward(self, x):
            return torch.special.bessel_j0(x)

    with pytest.raises(disc_ral.CompileError, match="bessel_j0' is not supported") as e:
        disc_ral.from_torch(Model(), (torch.ones(3),))
    assert e.value.diagnostics[0].file == __file__


def test_training_mode_is_refused():
    with pytest.raises(disc_ral.CompileError, match="running_mean.*eval"):
        disc_ral.from_torch(nn.BatchNorm1d(3), (torch.ones(2, 3),))


def test_changed_parameter_is_refused():
    class Model(nn.Linear):
        def forward(self, x):
            return x * self.bias.add_(1)

    class Assigns(nn.Linear):
        def forward(self, x):
            self.bias.data = self.bias + 1
            return x * self.bias

    with pytest.raises(disc_ral.CompileError, match="assigns to a tensor's 'data'"):
        disc_ral.from_torch(Assigns(2, 2), (torch.ones(2),))
    with pytest.raises(disc_ral.CompileError, match="changes 'bias'"):
        disc_ral.from_torch(Model(2, 2), (torch.ones(2),))


def test_inputs_have_the_names_of_forwards_parameters():
    class Module(nn.Module):
        def forward(self, input, count, mask):
            return input * count - mask

    x, mask = torch.arange(3, dtype=torch.uint8), torch.ones(3)
    program = disc_ral.from_torch(Module(), (x, 2), {"mask": mask})
    assert program.main(mask=mask, input=x).tolist() == [-1, 1, 3]
